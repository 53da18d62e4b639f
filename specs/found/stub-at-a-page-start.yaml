program: ../../programs/found/stub-at-a-page-start.ll
targets: [i686, x86_64, s390x]
cases:
  - name: is-reached-again
    call: twice
    args: [object]
    memory: {object: {managed: true, zeros: 8}}
    stubs: {poll: {}}
    expect: {calls: [poll, poll]}
