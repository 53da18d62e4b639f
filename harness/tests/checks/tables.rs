//! Pairs whose difference is in, or is judged by, a table: origins, stack maps and unwind tables.

use crate::{Pair, pair};

const CHECKED: &str = "signature: void (), check-unwind-tables: true";
const THROWS: &str = "signature: void (), stubs: {g: {throws: 0x1234}}, expect: {fault: exception}";
const MANAGED: &str =
    "signature: i8 (ptr), args: [o], memory: {o: {managed: true, u8: 7}}, stubs: {g: {}}, expect: {returns: 7}";

/// The origins of `f`, which ends at the label 9: for each instruction a tag (0x81 spill, 0x82 reload), size and value.
macro_rules! origins {
    ($address:literal, $labels:literal) => {
        concat!(
            "9: .section .debug_spillc_origins; .byte 1; ",
            $address,
            " f, 9b; .byte 8f - 7f; 7: .byte 0, ",
            $labels,
            "; 8:"
        )
    };
}

/// A statepoint at the label 1 in a frame of 24 bytes, with one pointer at an offset from x86-64's SP.
macro_rules! stack_map {
    ($offset:literal) => {
        concat!(
            ".section .llvm_stackmaps, \"a\"; .byte 3, 0, 0, 0; .long 1, 0, 1; .quad f, 24, 1; .quad 0; .long 1b - f; .short 0, 5
            .rept 3; .byte 4, 0; .short 8, 0, 0; .long 0; .endr; .rept 2; .byte 3, 0; .short 8, 7, 0; .long ",
            $offset,
            "; .endr; .long 0, 0, 0"
        )
    };
}

pub const AVR: &[Pair] = &[pair(
    "reload-of-another-slot",
    concat!(
        "push r0; push r0; in r30, 0x3d; in r31, 0x3e; std Z+1, r24; std Z+2, r24; ldd r24, Z+{1|2}; pop r0; pop r0; ret; ",
        origins!(".long", "0, 8, 0x81, 2, 5, 0x81, 2, 6, 0x82, 2, 5, 0, 6")
    ),
    "a reload read the spill of another value, at f+0xa (spill)",
    "ldd",
)];

pub const I686: &[Pair] = &[
    pair(
        "unwind-rule-in-an-epilogue",
        ".cfi_startproc; push %eax; .cfi_def_cfa_offset 8; pop %eax; {.cfi_def_cfa_offset 4|}; ret; .cfi_endproc",
        "the unwind table is wrong at this instruction: it gives the return address",
        "ret",
    )
    .with(CHECKED),
    pair(
        "unwinding-restores-registers",
        ".cfi_startproc; push %ebx; push %esi; push %eax; .cfi_def_cfa_offset 16; .cfi_offset %ebx, {-8|-12}
        xor %ebx, %ebx; call g; ud2; .cfi_endproc",
        "after unwinding, callee-saved ebx was not restored",
        "",
    )
    .with(THROWS),
];

pub const X86_64: &[Pair] = &[
    pair(
        "spill-overwritten",
        concat!(
            "mov %rdi, -16(%rsp); movb $0, {-8|-9}(%rsp); mov -16(%rsp), %rax; ret; ",
            origins!(".quad", "0x81, 5, 1, 0, 5, 0x82, 5, 1, 0, 1")
        ),
        "a reload read what f+0x5 (program) wrote, which is not its spill",
        "mov -0x10",
    ),
    pair(
        "stack-map-offset",
        concat!(
            "sub $24, %rsp; mov %rdi, 8(%rsp); call g; 1: mov 8(%rsp), %rax; mov (%rax), %al; add $24, %rsp; ret; ",
            stack_map!("{8|16}")
        ),
        "before a safepoint moved it",
        "mov (%rax)",
    )
    .with(MANAGED),
    pair(
        "stale-copy-in-a-register",
        concat!(
            "push %rbx; push %rdi; push %rdi; mov %rdi, %rbx; call g; 1: {mov 8(%rsp), %rbx|nop}; mov (%rbx), %al
            add $16, %rsp; pop %rbx; ret; ",
            stack_map!("8")
        ),
        "before a safepoint moved it",
        "mov (%rbx)",
    )
    .with(MANAGED),
    pair(
        "unwind-rule-for-a-register",
        ".cfi_startproc; push %rbx; .cfi_def_cfa_offset 16; {.cfi_offset %rbx, -16|}; xor %ebx, %ebx
        pop %rbx; .cfi_def_cfa_offset 8; ret; .cfi_endproc",
        "it gives the caller's rbx as 0x0",
        "pop",
    )
    .with(CHECKED),
    pair(
        "no-unwind-table",
        "{.cfi_startproc|}; push %rax; {.cfi_def_cfa_offset 16|}; call g; ud2; {.cfi_endproc|}",
        "which no unwind table covers",
        "",
    )
    .with(THROWS),
];

pub const S390X: &[Pair] = &[
    pair(
        "longjmp-is-excused",
        ".cfi_startproc; stmg %r14, %r15, 112(%r15); .cfi_offset 14, {-48|-40}; .cfi_offset 15, -40; aghi %r15, -160
        .cfi_def_cfa_offset 320; larl %r1, 1f; brasl %r14, out; .short 0; 1: lmg %r14, %r15, 272(%r15)
        .cfi_def_cfa_offset 160; br %r14; .cfi_endproc; .size f, . - f; out: .rept 8; nopr; .endr; br %r1; .size out, . - out",
        "it gives the return address",
        "aghi",
    )
    .with(CHECKED),
    pair(
        "spill-by-a-copy",
        concat!("{mvc 16(8, %r15), 48(%r15)|mvc 24(8, %r15), 48(%r15)}; lg %r2, 16(%r15); br %r14; ", origins!(".quad", "0x81, 6, 1, 0x82, 6, 1, 0, 2")),
        "a reload read a slot that nothing has written",
        "lg",
    ),
    pair(
        "unwind-rule-for-the-frame",
        ".cfi_startproc; aghi %r15, -160; .cfi_def_cfa_offset {320|328}; aghi %r15, 160; .cfi_def_cfa_offset 160; br %r14
        .cfi_endproc",
        "it gives the caller's SP",
        "aghi",
    )
    .with(CHECKED),
];
