program: ../../programs/arithmetic/basic.ll
cases:
  - name: i8-carries-through-every-byte
    call: basic8
    args: [out, 0xff, 0x01]
    memory: {out: {zeros: 6}}
    expect: {memory: {out: {u8: [0x00, 0xfe, 0xff, 0x01, 0xff, 0xfe]}}}
  - name: i8-borrows-through-every-byte
    call: basic8
    args: [out, 0x00, 0x01]
    memory: {out: {zeros: 6}}
    expect: {memory: {out: {u8: [0x01, 0xff, 0x00, 0x00, 0x01, 0x01]}}}
  - name: i8-mixed-bits
    call: basic8
    args: [out, 0x76, 0x9c]
    memory: {out: {zeros: 6}}
    expect: {memory: {out: {u8: [0x12, 0xda, 0xe8, 0x14, 0xfe, 0xea]}}}
  - name: i16-carries-through-every-byte
    call: basic16
    args: [out, 0xffff, 0x0001]
    memory: {out: {zeros: 12}}
    expect: {memory: {out: {u16: [0x0000, 0xfffe, 0xffff, 0x0001, 0xffff, 0xfffe]}}}
  - name: i16-borrows-through-every-byte
    call: basic16
    args: [out, 0x0000, 0x0001]
    memory: {out: {zeros: 12}}
    expect: {memory: {out: {u16: [0x0001, 0xffff, 0x0000, 0x0000, 0x0001, 0x0001]}}}
  - name: i16-mixed-bits
    call: basic16
    args: [out, 0x85a0, 0x6a06]
    memory: {out: {zeros: 12}}
    expect: {memory: {out: {u16: [0xefa6, 0x1b9a, 0x61c0, 0x0000, 0xefa6, 0xefa6]}}}
  - name: i32-carries-through-every-byte
    call: basic32
    args: [out, 0xffffffff, 0x00000001]
    memory: {out: {zeros: 24}}
    expect: {memory: {out: {u32: [0x00000000, 0xfffffffe, 0xffffffff, 0x00000001, 0xffffffff, 0xfffffffe]}}}
  - name: i32-borrows-through-every-byte
    call: basic32
    args: [out, 0x00000000, 0x00000001]
    memory: {out: {zeros: 24}}
    expect: {memory: {out: {u32: [0x00000001, 0xffffffff, 0x00000000, 0x00000000, 0x00000001, 0x00000001]}}}
  - name: i32-mixed-bits
    call: basic32
    args: [out, 0x92010b38, 0x2ad1245c]
    memory: {out: {zeros: 24}}
    expect: {memory: {out: {u32: [0xbcd22f94, 0x672fe6dc, 0xf6abe820, 0x02010018, 0xbad12f7c, 0xb8d02f64]}}}
  - name: i64-carries-through-every-byte
    call: basic64
    args: [out, 0xffffffffffffffff, 0x0000000000000001]
    memory: {out: {zeros: 48}}
    expect:
      memory:
        out:
          u64: [0x0000000000000000, 0xfffffffffffffffe, 0xffffffffffffffff, 0x0000000000000001, 0xffffffffffffffff,
                0xfffffffffffffffe]
  - name: i64-borrows-through-every-byte
    call: basic64
    args: [out, 0x0000000000000000, 0x0000000000000001]
    memory: {out: {zeros: 48}}
    expect:
      memory:
        out:
          u64: [0x0000000000000001, 0xffffffffffffffff, 0x0000000000000000, 0x0000000000000000, 0x0000000000000001,
                0x0000000000000001]
  - name: i64-mixed-bits
    call: basic64
    args: [out, 0x49f1b6106a2ca9a3, 0x83a52df249a6b7ec]
    memory: {out: {zeros: 48}}
    expect:
      memory:
        out:
          u64: [0xcd96e402b3d3618f, 0xc64c881e2085f1b7, 0xa7fe2b734921e744, 0x01a124104824a1a0, 0xcbf5bff26baebfef,
                0xca549be2238a1e4f]
  - name: i128-carries-through-every-byte
    call: basic128
    args: [out, 0xffffffffffffffffffffffffffffffff, 0x00000000000000000000000000000001]
    memory: {out: {zeros: 96}}
    expect:
      memory:
        out:
          u128: [0x00000000000000000000000000000000, 0xfffffffffffffffffffffffffffffffe,
                 0xffffffffffffffffffffffffffffffff, 0x00000000000000000000000000000001,
                 0xffffffffffffffffffffffffffffffff, 0xfffffffffffffffffffffffffffffffe]
  - name: i128-borrows-through-every-byte
    call: basic128
    args: [out, 0x00000000000000000000000000000000, 0x00000000000000000000000000000001]
    memory: {out: {zeros: 96}}
    expect:
      memory:
        out:
          u128: [0x00000000000000000000000000000001, 0xffffffffffffffffffffffffffffffff,
                 0x00000000000000000000000000000000, 0x00000000000000000000000000000000,
                 0x00000000000000000000000000000001, 0x00000000000000000000000000000001]
  - name: i128-mixed-bits
    call: basic128
    args: [out, 0x853720c5c8330e01de3720e8960a80da, 0xe994fca3e26607820bd205e0459481d2]
    memory: {out: {zeros: 96}}
    expect:
      memory:
        out:
          u128: [0x6ecc1d69aa991583ea0926c8db9f02ac, 0x9ba22421e5cd067fd2651b085075ff08,
                 0xa0a5c1fb54c0058c563ec5f39f938cd4, 0x81142081c02206000a1200e0040080d2,
                 0xedb7fce7ea770f83dff725e8d79e81da, 0x6ca3dc662a550983d5e52508d39e0108]
