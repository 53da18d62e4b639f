program: ../../programs/arithmetic/bits.ll
cases:
  - name: i8-zero
    call: bits8
    args: [out, 0x00]
    memory: {out: {zeros: 5}}
    expect: {memory: {out: {u8: [0x00, 0x08, 0x08, 0x00, 0x00]}}}
  - name: i8-middle-bits
    call: bits8
    args: [out, 0x2c]
    memory: {out: {zeros: 5}}
    expect: {memory: {out: {u8: [0x03, 0x02, 0x02, 0x34, 0x2c]}}}
  - name: i8-negative
    call: bits8
    args: [out, 0xba]
    memory: {out: {zeros: 5}}
    expect: {memory: {out: {u8: [0x05, 0x00, 0x01, 0x5d, 0x46]}}}
  - name: i16-zero
    call: bits16
    args: [out, 0x0000]
    memory: {out: {zeros: 12}}
    expect: {memory: {out: {u16: [0x0000, 0x0010, 0x0010, 0x0000, 0x0000, 0x0000]}}}
  - name: i16-middle-bits
    call: bits16
    args: [out, 0x02c0]
    memory: {out: {zeros: 12}}
    expect: {memory: {out: {u16: [0x0003, 0x0006, 0x0006, 0x0340, 0x02c0, 0xc002]}}}
  - name: i16-negative
    call: bits16
    args: [out, 0xdc8c]
    memory: {out: {zeros: 12}}
    expect: {memory: {out: {u16: [0x0008, 0x0000, 0x0002, 0x313b, 0x2374, 0x8cdc]}}}
  - name: i32-zero
    call: bits32
    args: [out, 0x00000000]
    memory: {out: {zeros: 24}}
    expect: {memory: {out: {u32: [0x00000000, 0x00000020, 0x00000020, 0x00000000, 0x00000000, 0x00000000]}}}
  - name: i32-middle-bits
    call: bits32
    args: [out, 0x0002c000]
    memory: {out: {zeros: 24}}
    expect: {memory: {out: {u32: [0x00000003, 0x0000000e, 0x0000000e, 0x00034000, 0x0002c000, 0x00c00200]}}}
  - name: i32-negative
    call: bits32
    args: [out, 0x93d1e9e3]
    memory: {out: {zeros: 24}}
    expect: {memory: {out: {u32: [0x00000012, 0x00000000, 0x00000000, 0xc7978bc9, 0x6c2e161d, 0xe3e9d193]}}}
  - name: i64-zero
    call: bits64
    args: [out, 0x0000000000000000]
    memory: {out: {zeros: 48}}
    expect:
      memory:
        out:
          u64: [0x0000000000000000, 0x0000000000000040, 0x0000000000000040, 0x0000000000000000, 0x0000000000000000,
                0x0000000000000000]
  - name: i64-middle-bits
    call: bits64
    args: [out, 0x00000002c0000000]
    memory: {out: {zeros: 48}}
    expect:
      memory:
        out:
          u64: [0x0000000000000003, 0x000000000000001e, 0x000000000000001e, 0x0000000340000000, 0x00000002c0000000,
                0x000000c002000000]
  - name: i64-negative
    call: bits64
    args: [out, 0x9ff63c0179e58218]
    memory: {out: {zeros: 48}}
    expect:
      memory:
        out:
          u64: [0x000000000000001f, 0x0000000000000000, 0x0000000000000003, 0x1841a79e803c6ff9, 0x6009c3fe861a7de8,
                0x1882e579013cf69f]
  - name: i128-zero
    call: bits128
    args: [out, 0x00000000000000000000000000000000]
    memory: {out: {zeros: 96}}
    expect:
      memory:
        out:
          u128: [0x00000000000000000000000000000000, 0x00000000000000000000000000000080,
                 0x00000000000000000000000000000080, 0x00000000000000000000000000000000,
                 0x00000000000000000000000000000000, 0x00000000000000000000000000000000]
  - name: i128-middle-bits
    call: bits128
    args: [out, 0x0000000000000002c000000000000000]
    memory: {out: {zeros: 96}}
    expect:
      memory:
        out:
          u128: [0x00000000000000000000000000000003, 0x0000000000000000000000000000003e,
                 0x0000000000000000000000000000003e, 0x00000000000000034000000000000000,
                 0x0000000000000002c000000000000000, 0x00000000000000c00200000000000000]
  - name: i128-negative
    call: bits128
    args: [out, 0xe7d9849f3c94f8e0d974b822f0a612e1]
    memory: {out: {zeros: 96}}
    expect:
      memory:
        out:
          u128: [0x0000000000000000000000000000003f, 0x00000000000000000000000000000000,
                 0x00000000000000000000000000000000, 0x8748650f441d2e9b071f293cf9219be7,
                 0x18267b60c36b071f268b47dd0f59ed1f, 0xe112a6f022b874d9e0f8943c9f84d9e7]
