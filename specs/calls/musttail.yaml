program: ../../programs/calls/musttail.ll
known-failures:
  - {compiler: llc, version: 22, target: avr, phase: run, message: stack overflow}
cases:
  - {name: runs-in-constant-stack, call: even, args: [30000, 0], expect: {returns: 55120, stack: {max: 256}}}
