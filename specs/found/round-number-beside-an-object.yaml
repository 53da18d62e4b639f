program: ../../programs/found/round-number-beside-an-object.ll
targets: [i686, x86_64]
cases:
  - name: stays
    call: sum
    args: [object]
    memory: {object: {managed: true, zeros: 8}}
    expect: {returns: 0x555578000000, memory: {coincidence: {i32: [0x6b9e4012]}}}
