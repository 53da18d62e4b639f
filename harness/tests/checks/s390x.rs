use crate::{BUFFER, Pair, RETURNS_7, STUB, STUB_AND_7, pair};

pub const PAIRS: &[Pair] = &[
    pair("stack-pointer", "aghi %r15, -160; aghi %r15, {160|152}; br %r14", "came back 8 bytes too low", "aghi"),
    pair("return-address", "{lgr|lr} %r1, %r14; br %r1", "where there is no code", "lr"),
    pair(
        "callee-saved-at-full-width",
        "stg %r7, 56(%r15); lghi %r7, 0; {lg %r7, 56|l %r7, 60}(%r15); br %r14",
        "r7 was not",
        "",
    ),
    pair("callee-saved-argument", "lghi {%r5|%r6}, 0; br %r14", "callee-saved r6 was not restored", "lghi")
        .with("signature: 'void (i64, i64, i64, i64, i64)', args: [1, 2, 3, 4, 5]"),
    pair("callee-saved-float", "lzdr {%f7|%f8}; br %r14", "callee-saved f8 was not restored", "lzdr"),
    pair(
        "saved-register-overwritten",
        "stmg %r6, %r8, 48(%r15); mvghi {72|56}(%r15), 5; lghi %r7, 1; lmg %r6, %r8, 48(%r15); br %r14",
        "callee-saved r7 was not restored",
        "mvghi",
    ),
    pair(
        "alignment-at-a-stub",
        "stmg %r14, %r15, 112(%r15); aghi %r15, -{160|164}; brasl %r14, g; lmg %r14, %r15, {272|276}(%r15); br %r14",
        "4 past a multiple of 8",
        "aghi",
    )
    .with(STUB),
    pair("callers-frame", "mvghi {152|160}(%r15), 0; br %r14", "caller's frame", "mvghi"),
    pair("free-stack", "stg %r2, {8|-8}(%r15); br %r14", "wrote to free stack, 8 bytes below SP", "stg"),
    pair("past-a-buffer", "xc 0({15|16}, %r2), 0(%r2); br %r14", "offset 15 of a buffer of 15", "xc")
        .with("signature: void (ptr), args: [b], memory: {b: {zeros: 15}}"),
    pair("copies-to-free-stack", "lay %r1, {16|-16}(%r15); mvc 0(16, %r1), 0(%r2); br %r14", "free stack", "mvc")
        .with(BUFFER),
    pair("far-read", "lg %r2, {8|-64}(%r2); br %r14", "read from unmapped memory", "lg").with(BUFFER),
    pair(
        "read-only",
        "larl %r1, x; mvi 0(%r1), 1; br %r14; .section {.data|.rodata}; .align 2; x: .long 0",
        "read-only",
        "mvi",
    ),
    pair("junk-in-registers", "{lghi %r2, 0|nopr}; aghi %r2, 7; br %r14", "returns: expected 7", "aghi")
        .with(RETURNS_7),
    pair(
        "stubs-trash-the-save-area",
        "stmg %r14, %r15, 112(%r15); aghi %r15, -168; mvghi {160|152}(%r15), 7; brasl %r14, g; lg %r2, {160|152}(%r15)
        lmg %r14, %r15, 280(%r15); br %r14",
        "returns: expected 7",
        "lg",
    )
    .with(STUB_AND_7),
    pair(
        "lucky-alignment",
        "lgr %r2, %r15; {nill %r2, 0xfff0|nopr}; nill %r2, 15; aghi %r2, 7; br %r14",
        "from stack position 2",
        "aghi",
    )
    .with(RETURNS_7),
];
