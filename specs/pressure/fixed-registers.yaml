program: ../../programs/pressure/fixed-registers.ll
compilers:
  - spillc -O0
  - spillc -O2
  - spillc -O2 -verify-machineinstrs -stress=registers,frame
  - spillc -O2 -verify-machineinstrs -stress=witness
known-failures:
  - {compiler: llc, version: 22, flags: -O0, target: avr, phase: compile, message: ran out of registers}
cases:
  - name: operands-outlive-their-instructions
    call: insist
    args: [values]
    memory:
      values: {u32: [0x73cf256d, 0x00000ddb, 0x8f4d3e27, 0x0000000d, 0xec99108d, 0x0063fef5, 0x7734d7c1, 0x0000001e]}
    expect:
      returns: 0xaef509a2
      i686: {executed: {spill: {min: 1}, reload: {min: 1}}}
      avr: {executed: {spill: {min: 1}, reload: {min: 1}}}
  - name: six-stepping-pointers
    call: mix_streams
    args: [table, 4]
    memory:
      table: {ptr: [bytes, bytes+1, bytes+3, bytes+6, bytes+8, out]}
      bytes: {u8: [121, 68, 168, 135, 170, 89, 36, 97, 2, 255, 95, 123]}
      out: {zeros: 4}
    expect: {memory: {out: {u8: [106, 246, 233, 207]}}}
