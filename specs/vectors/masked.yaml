program: ../../programs/vectors/masked.ll
cases:
  - name: three-of-four-lanes
    call: reverse_tail
    args: [words, 3]
    memory: {words: {u16: [1, 2, 3]}}
    expect: {memory: {words: {u16: [9, 3, 2]}}}
  - {name: no-lane-of-a-null-pointer, call: reverse_tail, args: [null, 0], expect: {calls: []}}
  - name: long-cast
    call: byte_of
    args: [words, 13]
    memory: {words: {string: abcdefghijklmnopqrst}}
    expect: {returns: 110}
