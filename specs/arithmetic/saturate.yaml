program: ../../programs/arithmetic/saturate.ll
cases:
  - name: i8-both-negative
    call: saturate8
    args: [out, 0x83, 0xf7]
    memory: {out: {zeros: 8}}
    expect: {memory: {out: {u8: [0xff, 0x00, 0x80, 0x8c, 0x83, 0xf7, 0x83, 0xf7]}}}
  - name: i8-opposite-signs
    call: saturate8
    args: [out, 0x7e, 0xf7]
    memory: {out: {zeros: 8}}
    expect: {memory: {out: {u8: [0xff, 0x00, 0x75, 0x7f, 0x7e, 0xf7, 0xf7, 0x7e]}}}
  - name: i32-both-negative
    call: saturate32
    args: [out, 0x80000003, 0xfffffff7]
    memory: {out: {zeros: 32}}
    expect:
      memory:
        out: {u32: [0xffffffff, 0x00000000, 0x80000000, 0x8000000c, 0x80000003, 0xfffffff7, 0x80000003, 0xfffffff7]}
    known-failures:
      - {compiler: llc, version: 22, flags: -O0, target: avr, phase: run, reason: sign extension reads a stray register}
  - name: i32-opposite-signs
    call: saturate32
    args: [out, 0x7ffffffe, 0xfffffff7]
    memory: {out: {zeros: 32}}
    expect:
      memory:
        out: {u32: [0xffffffff, 0x00000000, 0x7ffffff5, 0x7fffffff, 0x7ffffffe, 0xfffffff7, 0xfffffff7, 0x7ffffffe]}
    known-failures:
      - {compiler: llc, version: 22, flags: -O0, target: avr, phase: run, reason: sign extension reads a stray register}
  - name: i64-both-negative
    call: saturate64
    args: [out, 0x8000000000000003, 0xfffffffffffffff7]
    memory: {out: {zeros: 64}}
    expect:
      memory:
        out:
          u64: [0xffffffffffffffff, 0x0000000000000000, 0x8000000000000000, 0x800000000000000c, 0x8000000000000003,
                0xfffffffffffffff7, 0x8000000000000003, 0xfffffffffffffff7]
    known-failures:
      - {compiler: llc, version: 22, flags: -O0, target: avr, phase: run, reason: sign extension reads a stray register}
  - name: i64-opposite-signs
    call: saturate64
    args: [out, 0x7ffffffffffffffe, 0xfffffffffffffff7]
    memory: {out: {zeros: 64}}
    expect:
      memory:
        out:
          u64: [0xffffffffffffffff, 0x0000000000000000, 0x7ffffffffffffff5, 0x7fffffffffffffff, 0x7ffffffffffffffe,
                0xfffffffffffffff7, 0xfffffffffffffff7, 0x7ffffffffffffffe]
    known-failures:
      - {compiler: llc, version: 22, flags: -O0, target: avr, phase: run, reason: sign extension reads a stray register}
