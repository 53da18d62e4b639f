program: ../../programs/arithmetic/compare.ll
cases:
  - name: i8-equal
    call: compare8
    args: [out, 0xba, 0xba]
    memory: {out: {zeros: 10}}
    expect: {memory: {out: {u8: [1, 0, 0, 1, 0, 1, 0, 1, 0, 1]}}}
  - name: i8-differ-in-the-lowest-bit
    call: compare8
    args: [out, 0xbb, 0xba]
    memory: {out: {zeros: 10}}
    expect: {memory: {out: {u8: [0, 1, 0, 0, 1, 1, 0, 0, 1, 1]}}}
  - name: i8-difference-overflows
    call: compare8
    args: [out, 0x80, 0x01]
    memory: {out: {zeros: 10}}
    expect: {memory: {out: {u8: [0, 1, 0, 0, 1, 1, 1, 1, 0, 0]}}}
  - name: i16-equal
    call: compare16
    args: [out, 0xdc8c, 0xdc8c]
    memory: {out: {zeros: 10}}
    expect: {memory: {out: {u8: [1, 0, 0, 1, 0, 1, 0, 1, 0, 1]}}}
  - name: i16-differ-in-the-lowest-bit
    call: compare16
    args: [out, 0xdc8d, 0xdc8c]
    memory: {out: {zeros: 10}}
    expect: {memory: {out: {u8: [0, 1, 0, 0, 1, 1, 0, 0, 1, 1]}}}
  - name: i16-difference-overflows
    call: compare16
    args: [out, 0x8000, 0x0001]
    memory: {out: {zeros: 10}}
    expect: {memory: {out: {u8: [0, 1, 0, 0, 1, 1, 1, 1, 0, 0]}}}
  - name: i32-equal
    call: compare32
    args: [out, 0x93d1e9e3, 0x93d1e9e3]
    memory: {out: {zeros: 10}}
    expect: {memory: {out: {u8: [1, 0, 0, 1, 0, 1, 0, 1, 0, 1]}}}
  - name: i32-differ-in-the-lowest-bit
    call: compare32
    args: [out, 0x93d1e9e3, 0x93d1e9e2]
    memory: {out: {zeros: 10}}
    expect: {memory: {out: {u8: [0, 1, 0, 0, 1, 1, 0, 0, 1, 1]}}}
  - name: i32-difference-overflows
    call: compare32
    args: [out, 0x80000000, 0x00000001]
    memory: {out: {zeros: 10}}
    expect: {memory: {out: {u8: [0, 1, 0, 0, 1, 1, 1, 1, 0, 0]}}}
  - name: i64-equal
    call: compare64
    args: [out, 0x9ff63c0179e58218, 0x9ff63c0179e58218]
    memory: {out: {zeros: 10}}
    expect: {memory: {out: {u8: [1, 0, 0, 1, 0, 1, 0, 1, 0, 1]}}}
  - name: i64-differ-in-the-lowest-bit
    call: compare64
    args: [out, 0x9ff63c0179e58219, 0x9ff63c0179e58218]
    memory: {out: {zeros: 10}}
    expect: {memory: {out: {u8: [0, 1, 0, 0, 1, 1, 0, 0, 1, 1]}}}
  - name: i64-difference-overflows
    call: compare64
    args: [out, 0x8000000000000000, 0x0000000000000001]
    memory: {out: {zeros: 10}}
    expect: {memory: {out: {u8: [0, 1, 0, 0, 1, 1, 1, 1, 0, 0]}}}
  - name: i128-equal
    call: compare128
    args: [out, 0xe7d9849f3c94f8e0d974b822f0a612e1, 0xe7d9849f3c94f8e0d974b822f0a612e1]
    memory: {out: {zeros: 10}}
    expect: {memory: {out: {u8: [1, 0, 0, 1, 0, 1, 0, 1, 0, 1]}}}
  - name: i128-differ-in-the-lowest-bit
    call: compare128
    args: [out, 0xe7d9849f3c94f8e0d974b822f0a612e1, 0xe7d9849f3c94f8e0d974b822f0a612e0]
    memory: {out: {zeros: 10}}
    expect: {memory: {out: {u8: [0, 1, 0, 0, 1, 1, 0, 0, 1, 1]}}}
  - name: i128-difference-overflows
    call: compare128
    args: [out, 0x80000000000000000000000000000000, 0x00000000000000000000000000000001]
    memory: {out: {zeros: 10}}
    expect: {memory: {out: {u8: [0, 1, 0, 0, 1, 1, 1, 1, 0, 0]}}}
