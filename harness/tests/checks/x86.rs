use crate::{BUFFER, Pair, RETURNS_7, STUB, STUB_AND_7, pair};

pub const I686: &[Pair] = &[
    pair("stack-pointer", "ret {|$4}", "came back 4 bytes too high", "ret"),
    pair("return-address", "addl ${0|0x100000}, (%esp); ret", "where there is no code", "addl"),
    pair("callee-saved", "mov $1, {%ecx|%esi}; ret", "callee-saved esi was not restored", "mov $1"),
    pair("callee-saved-high-byte", "mov $1, {%ch|%bh}; ret", "callee-saved ebx was not restored", "mov $1"),
    pair(
        "saved-register-overwritten",
        "push %ebx; push %eax; movl $5, {0|4}(%esp); pop %eax; pop %ebx; ret",
        "ebx",
        "movl $5",
    ),
    pair("direction-flag", "std; {cld|nop}; ret", "the direction flag is set on return", "std"),
    pair(
        "direction-flag-at-a-stub",
        "sub $12, %esp; std; {cld|nop}; call g; cld; add $12, %esp; ret",
        "set at a call",
        "std",
    )
    .with(STUB),
    pair("x87-stack", "fld1; {fstp %st(0)|nop}; ret", "the x87 stack holds 1 values on return", "fld1"),
    pair("x87-result", "fld1; {nop|fld1}; ret", "holds 2 values on return, where it should hold 1", "fld1")
        .with("signature: double (), expect: {returns: 1}"),
    pair("alignment-at-a-stub", "sub ${12|8}, %esp; call g; add ${12|8}, %esp; ret", "past a multiple of 16", "")
        .with(STUB),
    pair("callers-frame", "movl $0, {4|8}(%esp); ret", "caller's frame", "movl")
        .with("signature: void (i32), args: [1]"),
    pair(
        "free-stack",
        "push %eax; movl $0, {0|-4}(%esp); pop %eax; ret",
        "wrote to free stack, 4 bytes below SP",
        "movl",
    ),
    pair(
        "freed-stack",
        "push %eax; {mov (%esp), %eax; pop %ecx|pop %ecx; mov -4(%esp), %eax}; ret",
        "read free stack",
        "mov",
    ),
    pair("past-a-buffer", "mov 4(%esp), %eax; movb $0, {14|15}(%eax); ret", "offset 15 of a buffer of 15", "movb")
        .with("signature: void (ptr), args: [b], memory: {b: {zeros: 15}}"),
    pair("names-the-buffer", "mov 4(%esp), %eax; movb $0, {14|15}(%eax); ret", "just outside `b`", "movb")
        .with("signature: 'void (ptr, ptr)', args: [b, a], memory: {a: {zeros: 15}, b: {zeros: 15}}"),
    pair("names-the-buffer-by-a-page", "mov 4(%esp), %eax; mov {0|64}(%eax), %al; ret", "just outside `b`", "mov")
        .with("signature: 'void (ptr, ptr)', args: [b, a], memory: {a: {zeros: 15}, b: {zeros: 15}}"),
    pair("rewrites-beside-a-buffer", "mov 4(%esp), %eax; orb $0, {0|-1}(%eax); ret", "wrote at offset -1", "orb")
        .with(BUFFER),
    pair("aligned-move", "movaps {-12|-8}+16(%esp), %xmm0; ret", "needs an address that is a multiple of 16", "movaps"),
    pair("read-only", "movl $1, x; ret; .section {.data|.rodata}; x: .long 0", "wrote to read-only memory", "movl"),
    pair("junk-in-registers", "{xor %eax, %eax|nop}; add $7, %al; ret", "returns: expected 7", "add").with(RETURNS_7),
    pair(
        "stubs-trash-arguments",
        "sub $4, %esp; push $7; push $7; call g; mov {4|0}(%esp), %eax; add $12, %esp; ret",
        "7",
        "mov",
    )
    .with("signature: i8 (), stubs: {g: {signature: void (i32)}}, expect: {returns: 7}"),
    pair(
        "endless-recursion",
        "mov ${1000|-1}, %eax; 1: dec %eax; jz 2f; sub $4096, %esp; call 1b; add $4096, %esp; 2: ret",
        "stack-overflow",
        "call",
    ),
];

pub const X86_64: &[Pair] = &[
    pair("stack-pointer", "ret {|$8}", "came back 8 bytes too high", "ret"),
    pair("return-address", "xorb ${0|0x40}, 4(%rsp); ret", "where there is no code", "xorb"),
    pair(
        "callee-saved-at-full-width",
        "mov {%rbx, %rbx|%ebx, %ebx}; ret",
        "callee-saved rbx was not restored",
        "mov %ebx",
    ),
    pair("direction-flag", "std; {cld|nop}; ret", "the direction flag is set on return", "std"),
    pair(
        "executable-stack",
        "push $0xc3; mov %rsp, %rax; call *%rax; pop %rax; ret; .section .note.GNU-stack, \"{x|}\", @progbits",
        "where there is no code",
        "mov %rsp",
    ),
    pair("x87-stack", "fld1; {fstp %st(0)|nop}; ret", "the x87 stack holds 1 values on return", "fld1"),
    pair("alignment-at-a-stub", "sub ${8|16}, %rsp; call g; add ${8|16}, %rsp; ret", "8 past a multiple of 16", "")
        .with(STUB),
    pair("callers-frame", "movq $0, {-8|8}(%rsp); ret", "caller's frame", "movq"),
    pair("red-zone", "movq $0, {-128|-129}(%rsp); ret", "129 bytes below SP and beyond the red zone", "movq"),
    pair(
        "red-zone-across-a-stub",
        "sub $24, %rsp; movb $7, {0|-16}(%rsp); call g; mov {0|-16}(%rsp), %al; add $24, %rsp; ret",
        "expected 7",
        "mov",
    )
    .with(STUB_AND_7),
    pair("past-a-buffer", "movq $0, {8|9}(%rdi); ret", "wrote", "movq").with(BUFFER),
    pair("aligned-move", "movaps %xmm0, {-24|-32}(%rsp); ret", "needs an address that is a multiple of 16", "movaps"),
    pair(
        "aligned-move-through-a-loaded-pointer",
        "lea {-24|-32}(%rsp), %rax; mov %rax, -8(%rsp); mov -8(%rsp), %rcx; movdqa (%rcx), %xmm0; ret",
        "multiple of 16",
        "movdqa",
    ),
    pair(
        "aligned-operand-late-in-a-long-run",
        "mov $1000000, %ecx; lea -40(%rsp), %rax; 1: paddd (%rax), %xmm0; dec %ecx; jnz 1b
        add ${16|8}, %rax; inc %ecx; cmp %rsp, %rax; jb 1b; ret",
        "multiple of 16",
        "paddd",
    ),
    pair("abort", "push %rax; {nop|call abort}; pop %rax; ret", "`abort` was called", "call"),
    pair("read-past-a-buffer", "mov {8|64}(%rdi), %rax; ret", "read from unmapped memory", "mov").with(BUFFER),
    pair("read-before-a-buffer", "mov {0|-64}(%rdi), %rax; ret", "read from unmapped memory", "mov").with(BUFFER),
    pair("junk-in-upper-bits", "{mov %edi, %eax|mov %rdi, %rax}; ret", "returns: expected 7", "mov %rdi")
        .with("signature: i64 (i32), args: [7], expect: {returns: 7}"),
    pair("junk-on-the-stack", "{movb $0, -1(%rsp)|nop}; mov -1(%rsp), %al; add $7, %al; ret", "expected 7", "add")
        .with(RETURNS_7),
    pair(
        "stubs-trash-vectors",
        "push $7; movq (%rsp), %xmm9; call g; {movq (%rsp), %xmm9|nop}; movq %xmm9, %rax; pop %rcx; ret",
        "expected 7",
        "movq",
    )
    .with(STUB_AND_7),
    pair(
        "lucky-alignment",
        "lea 8(%rsp), %rax; {and $-32, %rax|nop}; and $31, %eax; add $7, %al; ret",
        "from stack position 2",
        "add",
    )
    .with(RETURNS_7),
];
