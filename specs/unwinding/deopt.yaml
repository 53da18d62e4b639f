program: ../../programs/unwinding/deopt.ll
known-failures:
  - {compiler: llc, version: 22, target: i686, phase: compile, message: unsupported relocation type}
  - {compiler: llc, version: 22, target: s390x, phase: compile, reason: it has no statepoints on s390x}
  - {compiler: llc, version: 22, target: avr, phase: compile, reason: it wants the callee's address space written}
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
