program: ../../programs/found/stub-at-a-page-start.ll
targets: [i686, x86_64, s390x]
known-failures:
  - {compiler: llc, version: 22, target: i686, phase: compile, message: unsupported relocation type}
  - {compiler: llc, version: 22, target: s390x, phase: compile, reason: it has no statepoints on s390x}
cases:
  - name: is-reached-again
    call: twice
    args: [object]
    memory: {object: {managed: true, zeros: 8}}
    stubs: {poll: {}}
    expect: {calls: [poll, poll]}
