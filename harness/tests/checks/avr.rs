use crate::{BUFFER, Pair, RETURNS_7, STUB, STUB_AND_7, pair};

const INTERRUPTED: &str = "signature: i8 (), interrupt: TIMER0_OVF, expect: {returns: 7}";

pub const CLASSIC: &[Pair] = &[
    pair("stack-pointer", "pop r31; pop r30; push r0; {pop r0|nop}; ijmp", "came back 1 bytes too low", ""),
    pair(
        "return-address",
        "in r30, 0x3d; in r31, 0x3e; ldd r24, Z+1; {nop|subi r24, 8}; std Z+1, r24; ret",
        "where there is no code",
        "std Z+1",
    ),
    pair("callee-saved", "ldi {r18|r17}, 1; ret", "callee-saved r17 was not restored", "ldi r17"),
    pair(
        "saved-register-overwritten",
        "push r28; push r0; in r30, 0x3d; in r31, 0x3e; std Z+{1|2}, r1; pop r0; pop r28; ret",
        "callee-saved r28 was not restored",
        "std Z+2",
    ),
    pair("zero-register", "ldi r24, 200; mul r24, r24; {clr r1|nop}; ret", "zero register r1 holds 0x9c on return", "mul"),
    pair("zero-register-at-a-stub", "inc r1; {clr r1|nop}; call g; clr r1; ret", "r1 holds 0x1 at a call", "inc r1").with(STUB),
    pair("callers-frame", "in r30, 0x3d; in r31, 0x3e; std Z+{3|4}, r1; ret", "caller's frame", "std Z+4")
        .with("signature: 'void (i64, i64, i16, i8)', args: [1, 2, 3, 4]"),
    pair("free-stack", "push r0; in r30, 0x3d; in r31, 0x3e; {std Z+1|st Z}, r1; pop r0; ret", "write to free stack", "st Z"),
    pair("past-a-buffer", "movw r30, r24; std Z+{15|16}, r1; ret", "wrote at offset 16 of a buffer of 16", "std").with(BUFFER),
    pair("before-a-buffer", "movw r30, r24; st {Z|-Z}, r1; ret", "wrote at offset -1", "st -Z").with(BUFFER),
    pair("far-read", "movw r30, r24; ldd r24, Z+{16|20}; ret", "read at offset 20", "ldd").with(BUFFER),
    pair("null-pointer", "movw r30, {r24|r22}; ld r24, Z; ret", "null pointer", "ld r24")
        .with("signature: 'void (ptr, ptr)', args: [b, null], memory: {b: {zeros: 1}}"),
    pair(
        "stack-into-data",
        "ldi r24, {100|200}; 1: dec r24; breq 2f; rcall 1b; 2: ret; .comm big, 1700",
        "stack overflow",
        "rcall",
    ),
    pair("abort", "{nop|call abort}; ret", "`abort` was called", "call"),
    pair("undefined-operands", "movw r26, r24; .word {0x918d|0x91ad}; ret", "`ld r26, X+` is undefined", "ld r26").with(BUFFER),
    pair("junk-in-registers", "{ldi r24, 0|nop}; subi r24, -7; ret", "returns: expected 7", "subi").with(RETURNS_7),
    pair("junk-on-the-stack", "ldi r24, 7; {push r24|push r25}; pop r24; ret", "returns: expected 7", "push r25").with(RETURNS_7),
    pair("stubs-trash-registers", "push r17; ldi {r17|r18}, 7; call g; mov r24, {r17|r18}; pop r17; ret", "expected 7", "mov")
        .with(STUB_AND_7),
    pair(
        "lucky-stack-position",
        "in r30, 0x3d; in r31, 0x3e; subi r30, 40; {sbci r31, 0|nop}; rcall 1f; adiw r30, 40; rcall 1f; ret
        1: pop r27; pop r26; in r0, 0x3f; cli; out 0x3e, r31; out 0x3f, r0; out 0x3d, r30; push r26; push r27; ret",
        "from stack position",
        "",
    ),
    pair(
        "split-stack-pointer",
        "in r30, 0x3d; in r31, 0x3e; in r0, 0x3f; {cli|nop}; out 0x3e, r31; out 0x3f, r0; out 0x3d, r30; ret",
        "between the two halves",
        "out 0x3d",
    ),
    pair(
        "handler-saves-registers",
        "ldi r24, 7; ret; .globl __vector_16; __vector_16: push r30; ldi {r30|r31}, 0; pop r30; reti",
        "the interrupt handler did not restore r31",
        "ldi r31",
    )
    .with(INTERRUPTED),
    pair(
        "handler-saves-flags",
        "ldi r24, 7; sez; ret
        .globl __vector_16; __vector_16: push r0; in r0, 0x3f; clz; {out 0x3f, r0|nop}; pop r0; reti",
        "did not restore sreg",
        "",
    )
    .with(INTERRUPTED),
    pair(
        "one-boundary-in-many",
        "ldi r25, 50; 1: dec r25; brne 1b; ldi r24, 7; {cli|nop}; sts shared, r24; lds r24, shared; sei; ret; .comm shared, 1
        .globl __vector_16; __vector_16: sts shared, r1; reti",
        "with an interrupt after 104 instructions",
        "sts",
    )
    .with(INTERRUPTED),
    pair(
        "handler-called-directly",
        "ret; .globl __vector_1; __vector_1: push r1; in r1, 0x3f; push r1; clr r1; pop r1; out 0x3f, r1; pop {r1|r0}; reti",
        "was not restored",
        "",
    )
    .with("before: [{call: __vector_1}]"),
];

pub const TINY: &[Pair] = &[
    pair("missing-opcode", ".word {0x0f88|0x9f88}; clr r1; ret", "attiny85 has no instruction `mul r24, r24`", "mul"),
    pair(
        "spilled-allocation-into-data",
        "push r28; push r29; rcall .; in r28, 0x3d; in r29, 0x3e; in r24, 0x3d; std Y+1, r24; ldi r24, 0
        ldd r18, Y+1; subi r18, lo8({100|450}); std Y+2, r18; in r19, 0x3e; sbci r19, hi8({100|450}); ldd r20, Y+2
        cli; out 0x3e, r19; out 0x3d, r20; out 0x3e, r29; out 0x3d, r28; sei
        pop r0; pop r0; pop r29; pop r28; ret; .comm data, 100",
        "stack overflow",
        "out 0x3d",
    ),
];

pub const XMEGA: &[Pair] = &[pair(
    "split-stack-pointer",
    "in r30, 0x3d; in r31, 0x3e; {out 0x3d, r30; out 0x3e, r31|out 0x3e, r31; out 0x3d, r30}; ret",
    "between the two halves",
    "out 0x3d",
)];
