program: ../../programs/memory/atomics.ll
known-failures:
  - {compiler: llc, version: 22, target: avr, phase: run, message: __sync_, reason: it calls helpers that libgcc lacks}
cases:
  - name: i8-read-modify-write
    call: modify8
    args: [out, 0x8c, 0x50]
    memory:
      out: {zeros: 10}
      cell8: {u8: [0x05]}
    expect: {memory: {out: {u8: [0x05, 0x8c, 0xdc, 0x50, 0x00, 0xff, 0xff, 0x73, 0x73, 0x73]}}}
  - name: i8-exchange-succeeds
    call: replace8
    args: [0x8c, 0x8c, 0x50]
    expect:
      returns: 1
      memory: {cell8: {u8: [0x50]}}
  - name: i8-exchange-fails-on-the-top-bit
    call: replace8
    args: [0x8c, 0x0c, 0x50]
    expect:
      returns: 0
      memory: {cell8: {u8: [0x8c]}}
  - name: i16-read-modify-write
    call: modify16
    args: [out, 0xf746, 0xd92b]
    memory:
      out: {zeros: 20}
      cell16: {u16: [0x0005]}
    expect: {memory: {out: {u16: [0x0005, 0xf746, 0xd071, 0xd92b, 0xd102, 0x2efd, 0xffff, 0x08b9, 0x08b9, 0x08b9]}}}
  - name: i16-exchange-succeeds
    call: replace16
    args: [0xf746, 0xf746, 0xd92b]
    expect:
      returns: 1
      memory: {cell16: {u16: [0xd92b]}}
  - name: i16-exchange-fails-on-the-top-bit
    call: replace16
    args: [0xf746, 0x7746, 0xd92b]
    expect:
      returns: 0
      memory: {cell16: {u16: [0xf746]}}
  - name: i32-read-modify-write
    call: modify32
    args: [out, 0x12cc16df, 0xc83edd41]
    memory:
      out: {zeros: 40}
      cell32: {u32: [0x00000005]}
    expect:
      memory:
        out:
          u32: [0x00000005, 0x12cc16df, 0xdb0af420, 0xc83edd41, 0x000c1441, 0xfff3ebbe, 0xffffffff, 0xed33e920,
                0xed33e920, 0x12cc16df]
  - name: i32-exchange-succeeds
    call: replace32
    args: [0x12cc16df, 0x12cc16df, 0xc83edd41]
    expect:
      returns: 1
      memory: {cell32: {u32: [0xc83edd41]}}
  - name: i32-exchange-fails-on-the-top-bit
    call: replace32
    args: [0x12cc16df, 0x92cc16df, 0xc83edd41]
    expect:
      returns: 0
      memory: {cell32: {u32: [0x12cc16df]}}
  - name: i64-read-modify-write
    call: modify64
    args: [out, 0x05002635f5bffffb, 0x32a7cae9df327560]
    memory:
      out: {zeros: 80}
      cell64: {u64: [0x0000000000000005]}
    expect:
      memory:
        out:
          u64: [0x0000000000000005, 0x05002635f5bffffb, 0x37a7f11fd4f2755b, 0x32a7cae9df327560, 0x00000221d5327560,
                0xfffffdde2acd8a9f, 0xffffffffffffffff, 0xfaffd9ca0a400004, 0x32a7cae9df327560, 0x05002635f5bffffb]
  - name: i64-exchange-succeeds
    call: replace64
    args: [0x05002635f5bffffb, 0x05002635f5bffffb, 0x32a7cae9df327560]
    expect:
      returns: 1
      memory: {cell64: {u64: [0x32a7cae9df327560]}}
  - name: i64-exchange-fails-on-the-top-bit
    call: replace64
    args: [0x05002635f5bffffb, 0x85002635f5bffffb, 0x32a7cae9df327560]
    expect:
      returns: 0
      memory: {cell64: {u64: [0x05002635f5bffffb]}}
