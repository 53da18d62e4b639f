program: ../../programs/arithmetic/shift.ll
cases:
  - name: i8-by-0
    call: shift8
    args: [out, 0xba, 0]
    memory: {out: {zeros: 5}}
    expect: {memory: {out: {u8: [0xba, 0xba, 0xba, 0xba, 0xba]}}}
  - name: i8-by-3
    call: shift8
    args: [out, 0xba, 3]
    memory: {out: {zeros: 5}}
    expect: {memory: {out: {u8: [0xd0, 0x17, 0xf7, 0xd5, 0x57]}}}
  - name: i8-by-4
    call: shift8
    args: [out, 0xba, 4]
    memory: {out: {zeros: 5}}
    expect: {memory: {out: {u8: [0xa0, 0x0b, 0xfb, 0xab, 0xab]}}}
  - name: i8-by-7
    call: shift8
    args: [out, 0xba, 7]
    memory: {out: {zeros: 5}}
    expect: {memory: {out: {u8: [0x00, 0x01, 0xff, 0x5d, 0x75]}}}
  - name: i16-by-0
    call: shift16
    args: [out, 0xdc8c, 0]
    memory: {out: {zeros: 10}}
    expect: {memory: {out: {u16: [0xdc8c, 0xdc8c, 0xdc8c, 0xdc8c, 0xdc8c]}}}
  - name: i16-by-3
    call: shift16
    args: [out, 0xdc8c, 3]
    memory: {out: {zeros: 10}}
    expect: {memory: {out: {u16: [0xe460, 0x1b91, 0xfb91, 0xe466, 0x9b91]}}}
  - name: i16-by-8
    call: shift16
    args: [out, 0xdc8c, 8]
    memory: {out: {zeros: 10}}
    expect: {memory: {out: {u16: [0x8c00, 0x00dc, 0xffdc, 0x8cdc, 0x8cdc]}}}
  - name: i16-by-15
    call: shift16
    args: [out, 0xdc8c, 15]
    memory: {out: {zeros: 10}}
    expect: {memory: {out: {u16: [0x0000, 0x0001, 0xffff, 0x6e46, 0xb919]}}}
  - name: i32-by-0
    call: shift32
    args: [out, 0x93d1e9e3, 0]
    memory: {out: {zeros: 20}}
    expect: {memory: {out: {u32: [0x93d1e9e3, 0x93d1e9e3, 0x93d1e9e3, 0x93d1e9e3, 0x93d1e9e3]}}}
  - name: i32-by-3
    call: shift32
    args: [out, 0x93d1e9e3, 3]
    memory: {out: {zeros: 20}}
    expect: {memory: {out: {u32: [0x9e8f4f18, 0x127a3d3c, 0xf27a3d3c, 0x9e8f4f1c, 0x727a3d3c]}}}
  - name: i32-by-16
    call: shift32
    args: [out, 0x93d1e9e3, 16]
    memory: {out: {zeros: 20}}
    expect: {memory: {out: {u32: [0xe9e30000, 0x000093d1, 0xffff93d1, 0xe9e393d1, 0xe9e393d1]}}}
  - name: i32-by-31
    call: shift32
    args: [out, 0x93d1e9e3, 31]
    memory: {out: {zeros: 20}}
    expect: {memory: {out: {u32: [0x80000000, 0x00000001, 0xffffffff, 0xc9e8f4f1, 0x27a3d3c7]}}}
  - name: i64-by-0
    call: shift64
    args: [out, 0x9ff63c0179e58218, 0]
    memory: {out: {zeros: 40}}
    expect:
      memory:
        out:
          u64: [0x9ff63c0179e58218, 0x9ff63c0179e58218, 0x9ff63c0179e58218, 0x9ff63c0179e58218, 0x9ff63c0179e58218]
  - name: i64-by-3
    call: shift64
    args: [out, 0x9ff63c0179e58218, 3]
    memory: {out: {zeros: 40}}
    expect:
      memory:
        out:
          u64: [0xffb1e00bcf2c10c0, 0x13fec7802f3cb043, 0xf3fec7802f3cb043, 0xffb1e00bcf2c10c4, 0x13fec7802f3cb043]
  - name: i64-by-32
    call: shift64
    args: [out, 0x9ff63c0179e58218, 32]
    memory: {out: {zeros: 40}}
    expect:
      memory:
        out:
          u64: [0x79e5821800000000, 0x000000009ff63c01, 0xffffffff9ff63c01, 0x79e582189ff63c01, 0x79e582189ff63c01]
  - name: i64-by-63
    call: shift64
    args: [out, 0x9ff63c0179e58218, 63]
    memory: {out: {zeros: 40}}
    expect:
      memory:
        out:
          u64: [0x0000000000000000, 0x0000000000000001, 0xffffffffffffffff, 0x4ffb1e00bcf2c10c, 0x3fec7802f3cb0431]
  - name: i128-by-0
    call: shift128
    args: [out, 0xe7d9849f3c94f8e0d974b822f0a612e1, 0]
    memory: {out: {zeros: 80}}
    expect:
      memory:
        out:
          u128: [0xe7d9849f3c94f8e0d974b822f0a612e1, 0xe7d9849f3c94f8e0d974b822f0a612e1,
                 0xe7d9849f3c94f8e0d974b822f0a612e1, 0xe7d9849f3c94f8e0d974b822f0a612e1,
                 0xe7d9849f3c94f8e0d974b822f0a612e1]
  - name: i128-by-3
    call: shift128
    args: [out, 0xe7d9849f3c94f8e0d974b822f0a612e1, 3]
    memory: {out: {zeros: 80}}
    expect:
      memory:
        out:
          u128: [0x3ecc24f9e4a7c706cba5c11785309708, 0x1cfb3093e7929f1c1b2e97045e14c25c,
                 0xfcfb3093e7929f1c1b2e97045e14c25c, 0x3ecc24f9e4a7c706cba5c1178530970f,
                 0x3cfb3093e7929f1c1b2e97045e14c25c]
  - name: i128-by-64
    call: shift128
    args: [out, 0xe7d9849f3c94f8e0d974b822f0a612e1, 64]
    memory: {out: {zeros: 80}}
    expect:
      memory:
        out:
          u128: [0xd974b822f0a612e10000000000000000, 0x0000000000000000e7d9849f3c94f8e0,
                 0xffffffffffffffffe7d9849f3c94f8e0, 0xd974b822f0a612e1e7d9849f3c94f8e0,
                 0xd974b822f0a612e1e7d9849f3c94f8e0]
  - name: i128-by-127
    call: shift128
    args: [out, 0xe7d9849f3c94f8e0d974b822f0a612e1, 127]
    memory: {out: {zeros: 80}}
    expect:
      memory:
        out:
          u128: [0x80000000000000000000000000000000, 0x00000000000000000000000000000001,
                 0xffffffffffffffffffffffffffffffff, 0xf3ecc24f9e4a7c706cba5c1178530970,
                 0xcfb3093e7929f1c1b2e97045e14c25c3]
