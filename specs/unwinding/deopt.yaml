program: ../../programs/unwinding/deopt.ll
cases:
  - name: every-width
    call: widths
    args: [0x81, 0x8002, 0x12345677, 0x1122334455667788, buffer]
    memory: {buffer: {zeros: 1}}
    stubs:
      poll:
        expect:
          deopt: [{u8: 0x81}, {u16: 0x8002}, {u32: 0x12345678}, {u64: 0x1122334455667788}, {ptr: buffer}, {i16: -2}]
    expect: {returns: 0x12345678}
