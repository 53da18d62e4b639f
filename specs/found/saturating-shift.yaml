program: ../../programs/found/saturating-shift.ll
known-failures:
  - {compiler: llc, version: 22, target: avr, phase: compile, message: Expected a constant shift amount}
cases:
  - {name: fits, call: shift, args: [3, 30], expect: {returns: 0xc0000000}}
  - {name: saturates, call: shift, args: [3, 31], expect: {returns: 0xffffffff}}
