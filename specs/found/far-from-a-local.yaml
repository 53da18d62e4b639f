program: ../../programs/found/far-from-a-local.ll
targets: [i686, x86_64, s390x]
known-failures:
  - {compiler: llc, version: 22, target: i686, phase: compile, message: 64-bit offset calculated}
  - {compiler: llc, version: 22, flags: -O0, target: x86_64, phase: run, reason: it drops the index}
cases:
  - {name: is-reached, call: read, args: [-2147483644], stubs: {pause: {}}, expect: {returns: 7}}
