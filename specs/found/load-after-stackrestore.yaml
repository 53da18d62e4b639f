program: ../../programs/found/load-after-stackrestore.ll
targets: [i686]
known-failures:
  - {compiler: llc, version: 22, flags: -O2, phase: run, message: read free stack}
cases:
  - {name: comes-first, call: first, args: [0, 1], expect: {returns: 7}}
