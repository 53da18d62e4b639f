program: ../../programs/found/narrow-shift.ll
known-failures:
  - {compiler: llc, version: 22, target: avr, phase: compile, message: Broken function found}
cases:
  - {name: drops-a-bit, call: shift, args: [2], expect: {returns: 4}}
