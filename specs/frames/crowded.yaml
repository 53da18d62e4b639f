program: ../../programs/frames/crowded.ll
targets: [s390x]
cases:
  - name: borrows-a-register
    call: crowded
    memory:
      values: {u64: [1, 2, 4, 8, 16, 32, 64, 128, 256, 512, 1024, 2048, 4096, 8192, 16384]}
    expect:
      returns: 32774
      # For the store, a register is parked, given the address in two steps, and loaded again. The load needs one step.
      executed: {far-offset: 5}
