program: ../../programs/found/wide-minimum.ll
targets: [x86_64, s390x]
known-failures:
  - {compiler: llc, version: 22, target: x86_64, phase: compile, message: Cannot select}
cases:
  - {name: orders-zeros, call: least, args: [0, -0], expect: {returns: -0}}
