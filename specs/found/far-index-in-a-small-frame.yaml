program: ../../programs/found/far-index-in-a-small-frame.ll
targets: [x86_64, s390x]
known-failures:
  - {compiler: llc, version: 22, flags: -O2, target: s390x, phase: compile, message: Cannot scavenge register}
cases:
  - {name: is-reached, call: subtract, args: [3, 0, 0, 0, 0, 1, -524286, 94], expect: {returns: 94}}
