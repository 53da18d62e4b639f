program: ../../programs/memory/wide-atomics.ll
targets: ['x86_64:x86-64-v2', s390x]
cases:
  - name: replaces
    call: replace
    args: [0x1_0000000000000002, 0x1_0000000000000002, 0x3_0000000000000004]
    expect: {returns: 1, memory: {cell: {u128: [0x3_0000000000000004]}}}
  - name: high-halves-differ
    call: replace
    args: [0x1_0000000000000002, 0x5_0000000000000002, 0x3_0000000000000004]
    expect: {returns: 0, memory: {cell: {u128: [0x1_0000000000000002]}}}
  - {name: carries, call: add, args: [0x1_ffffffffffffffff, 2], expect: {returns: 0x2_0000000000000001}}
