program: ../../programs/arithmetic/by-constants.ll
cases:
  - name: i8-all-ones
    call: constants8
    args: [out, 0xff]
    memory: {out: {zeros: 10}}
    expect: {memory: {out: {u8: [0x19, 0x24, 0x00, 0x00, 0xff, 0xf7, 0x62, 0xf0, 0x07, 0xff]}}}
  - name: i8-least
    call: constants8
    args: [out, 0x80]
    memory: {out: {zeros: 10}}
    expect: {memory: {out: {u8: [0x0c, 0x12, 0x2a, 0xf0, 0xe4, 0x80, 0x00, 0x00, 0x04, 0xfc]}}}
  - name: i8-positive
    call: constants8
    args: [out, 0x7b]
    memory: {out: {zeros: 10}}
    expect: {memory: {out: {u8: [0x0c, 0x11, 0xd7, 0x0f, 0x17, 0x53, 0xea, 0xb0, 0x03, 0x03]}}}
  - name: i16-all-ones
    call: constants16
    args: [out, 0xffff]
    memory: {out: {zeros: 20}}
    expect: {memory: {out: {u16: [0x1999, 0x2492, 0x0000, 0x0000, 0xffff, 0xfff7, 0x61c9, 0xfff0, 0x0007, 0xffff]}}}
  - name: i16-least
    call: constants16
    args: [out, 0x8000]
    memory: {out: {zeros: 20}}
    expect: {memory: {out: {u16: [0x0ccc, 0x1249, 0x2aaa, 0xf000, 0xffbc, 0x8000, 0x8000, 0x0000, 0x0004, 0xffc0]}}}
  - name: i16-positive
    call: constants16
    args: [out, 0x7661]
    memory: {out: {zeros: 20}}
    expect: {memory: {out: {u16: [0x0bd6, 0x10e9, 0xd88b, 0x0ecc, 0x0005, 0x2969, 0x4cd7, 0x6610, 0x0003, 0x003b]}}}
  - name: i32-all-ones
    call: constants32
    args: [out, 0xffffffff]
    memory: {out: {zeros: 40}}
    expect:
      memory:
        out:
          u32: [0x19999999, 0x24924924, 0x00000000, 0x00000000, 0xffffffff, 0xfffffff7, 0x61c88647, 0xfffffff0,
                0x00000007, 0xffffffff]
    known-failures:
      - {compiler: llc, version: 22, flags: -O0, target: avr, phase: run, reason: sign extension reads a stray register}
  - name: i32-least
    call: constants32
    args: [out, 0x80000000]
    memory: {out: {zeros: 40}}
    expect:
      memory:
        out:
          u32: [0x0ccccccc, 0x12492492, 0x2aaaaaaa, 0xf0000000, 0xffffffd0, 0x80000000, 0x80000000, 0x00000000,
                0x00000004, 0xffffc000]
  - name: i32-positive
    call: constants32
    args: [out, 0x1adc67d7]
    memory: {out: {zeros: 40}}
    expect:
      memory:
        out:
          u32: [0x02afa3fb, 0x03d657fa, 0xf70bdd63, 0x035b8cfa, 0x00000013, 0xf1bfa68f, 0x978ca95f, 0xadc67d70,
                0x00000000, 0x00000d6e]
    known-failures:
      - {compiler: llc, version: 22, flags: -O0, target: avr, phase: run, reason: sign extension reads a stray register}
  - name: i64-all-ones
    call: constants64
    args: [out, 0xffffffffffffffff]
    memory: {out: {zeros: 80}}
    expect:
      memory:
        out:
          u64: [0x1999999999999999, 0x2492492492492492, 0x0000000000000000, 0x0000000000000000, 0xffffffffffffffff,
                0xfffffffffffffff7, 0x61c8864680b583eb, 0xfffffffffffffff0, 0x0000000000000007, 0xffffffffffffffff]
    known-failures:
      - {compiler: llc, version: 22, flags: -O0, target: avr, phase: run, reason: sign extension reads a stray register}
  - name: i64-least
    call: constants64
    args: [out, 0x8000000000000000]
    memory: {out: {zeros: 80}}
    expect:
      memory:
        out:
          u64: [0x0ccccccccccccccc, 0x1249249249249249, 0x2aaaaaaaaaaaaaaa, 0xf000000000000000, 0xfffffffffffffff8,
                0x8000000000000000, 0x8000000000000000, 0x0000000000000000, 0x0000000000000004, 0xffffffffc0000000]
    known-failures:
      - {compiler: llc, version: 22, flags: -O0, target: avr, phase: run, reason: sign extension reads a stray register}
  - name: i64-positive
    call: constants64
    args: [out, 0x411543ee52e17fd9]
    memory: {out: {zeros: 80}}
    expect:
      memory:
        out:
          u64: [0x06822064a1e35995, 0x094c2e469e2036d5, 0xea4e3eb08f0a2ab8, 0x0822a87dca5c2ffb, 0x0000000000000061,
                0x49bf6360e9ed7ea1, 0x61a9cb1ea22698cd, 0x11543ee52e17fd90, 0x0000000000000002, 0x00000000208aa1f7]
    known-failures:
      - {compiler: llc, version: 22, flags: -O0, target: avr, phase: run, reason: sign extension reads a stray register}
