program: ../../programs/found/odd-rotate.ll
known-failures:
  - {compiler: llc, version: 22, target: avr, phase: compile, message: Expected a constant shift amount}
cases:
  - {name: wraps, call: rotate, args: [0x10001, 18], expect: {returns: 3}}
  - {name: edges, call: rotate, oracle: boundary}
