program: ../../programs/unwinding/safepoints.ll
targets: [i686, x86_64, s390x]
known-failures:
  - {compiler: llc, version: 22, target: i686, phase: compile, message: unsupported relocation type}
  - {compiler: llc, version: 22, target: s390x, phase: compile, reason: it has no statepoints on s390x}
cases:
  - name: links-a-new-object
    call: prepend
    args: [tail]
    memory:
      tail: {managed: true, i32: [1, 2]}
      head: {managed: true, ptr: [null]}
    stubs: {allocate: {returns: head}}
    expect: {returns: head, memory: {head: {ptr: [tail]}}}
  - name: two-frames
    call: two_frames
    args: [tail, 21]
    memory:
      tail: {managed: true, i32: [300, 45]}
      head: {managed: true, ptr: [null]}
    stubs:
      allocate: {returns: head}
      poll: {expect: {deopt: [{i32: [42, 45]}, {ptr: head}]}}
    expect: {returns: 345}
