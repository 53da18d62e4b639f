program: ../../programs/frames/aligned.ll
known-failures:
  - {compiler: llc, version: 22, target: avr, phase: run, reason: it does not realign}
cases:
  - {name: fixed, call: fixed, args: [640], expect: {returns: 640}}
  - {name: fixed-and-dynamic, call: fixed_and_dynamic, args: [7, 640], expect: {returns: 1640}}
