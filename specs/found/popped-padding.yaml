program: ../../programs/found/popped-padding.ll
targets: [i686]
known-failures:
  - {compiler: llc, version: 22, phase: run, reason: the callee pops 28 bytes and the caller expects 32}
cases:
  - {name: balances, call: caller, expect: {returns: 4}}
