program: ../../programs/calls/musttail.ll
cases:
  - {name: runs-in-constant-stack, call: even, args: [30000, 0], expect: {returns: 55120, stack: {max: 256}}}
