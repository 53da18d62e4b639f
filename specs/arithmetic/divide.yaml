program: ../../programs/arithmetic/divide.ll
cases:
  - name: i8-negative-dividend
    call: divide8
    args: [out, 0xba, 0x05]
    memory: {out: {zeros: 4}}
    expect: {memory: {out: {u8: [0x25, 0x01, 0xf2, 0x00]}}}
  - name: i8-negative-divisor
    call: divide8
    args: [out, 0x7f, 0xf9]
    memory: {out: {zeros: 4}}
    expect: {memory: {out: {u8: [0x00, 0x7f, 0xee, 0x01]}}}
  - name: i8-divisor-has-its-top-bit
    call: divide8
    args: [out, 0xff, 0x81]
    memory: {out: {zeros: 4}}
    expect: {memory: {out: {u8: [0x01, 0x7e, 0x00, 0xff]}}}
  - name: i16-negative-dividend
    call: divide16
    args: [out, 0xdc8c, 0x0079]
    memory: {out: {zeros: 8}}
    expect: {memory: {out: {u16: [0x01d2, 0x004a, 0xffb5, 0xffff]}}}
  - name: i16-negative-divisor
    call: divide16
    args: [out, 0x7fff, 0xfff9]
    memory: {out: {zeros: 8}}
    expect: {memory: {out: {u16: [0x0000, 0x7fff, 0xedb7, 0x0000]}}}
  - name: i16-divisor-has-its-top-bit
    call: divide16
    args: [out, 0xffff, 0x8001]
    memory: {out: {zeros: 8}}
    expect: {memory: {out: {u16: [0x0001, 0x7ffe, 0x0000, 0xffff]}}}
  - name: i32-negative-dividend
    call: divide32
    args: [out, 0x93d1e9e3, 0x0000ed2f]
    memory: {out: {zeros: 16}}
    expect: {memory: {out: {u32: [0x00009f8c, 0x0000032f, 0xffff8b3d, 0xffffe0b0]}}}
  - name: i32-negative-divisor
    call: divide32
    args: [out, 0x7fffffff, 0xfffffff9]
    memory: {out: {zeros: 16}}
    expect: {memory: {out: {u32: [0x00000000, 0x7fffffff, 0xedb6db6e, 0x00000001]}}}
  - name: i32-divisor-has-its-top-bit
    call: divide32
    args: [out, 0xffffffff, 0x80000001]
    memory: {out: {zeros: 16}}
    expect: {memory: {out: {u32: [0x00000001, 0x7ffffffe, 0x00000000, 0xffffffff]}}}
  - name: i64-negative-dividend
    call: divide64
    args: [out, 0x9ff63c0179e58218, 0x000000009cecdeef]
    memory: {out: {zeros: 32}}
    expect: {memory: {out: {u64: [0x0000000104f426dc, 0x000000003d7272b4, 0xffffffff635404e7, 0xffffffff99409c6f]}}}
  - name: i64-negative-divisor
    call: divide64
    args: [out, 0x7fffffffffffffff, 0xfffffffffffffff9]
    memory: {out: {zeros: 32}}
    expect: {memory: {out: {u64: [0x0000000000000000, 0x7fffffffffffffff, 0xedb6db6db6db6db7, 0x0000000000000000]}}}
  - name: i64-divisor-has-its-top-bit
    call: divide64
    args: [out, 0xffffffffffffffff, 0x8000000000000001]
    memory: {out: {zeros: 32}}
    expect: {memory: {out: {u64: [0x0000000000000001, 0x7ffffffffffffffe, 0x0000000000000000, 0xffffffffffffffff]}}}
  - name: i128-negative-dividend
    call: divide128
    args: [out, 0xe7d9849f3c94f8e0d974b822f0a612e1, 0x00000000000000007bb2dae32250963d]
    memory: {out: {zeros: 64}}
    expect:
      memory:
        out:
          u128: [0x0000000000000001dfd2cfabeb16bc1c, 0x000000000000000032c75f821942d835,
                 0xffffffffffffffffce051260bf32cc82, 0xffffffffffffffffbd441cbe71172be7]
  - name: i128-negative-divisor
    call: divide128
    args: [out, 0x7fffffffffffffffffffffffffffffff, 0xfffffffffffffffffffffffffffffff9]
    memory: {out: {zeros: 64}}
    expect:
      memory:
        out:
          u128: [0x00000000000000000000000000000000, 0x7fffffffffffffffffffffffffffffff,
                 0xedb6db6db6db6db6db6db6db6db6db6e, 0x00000000000000000000000000000001]
  - name: i128-divisor-has-its-top-bit
    call: divide128
    args: [out, 0xffffffffffffffffffffffffffffffff, 0x80000000000000000000000000000001]
    memory: {out: {zeros: 64}}
    expect:
      memory:
        out:
          u128: [0x00000000000000000000000000000001, 0x7ffffffffffffffffffffffffffffffe,
                 0x00000000000000000000000000000000, 0xffffffffffffffffffffffffffffffff]
