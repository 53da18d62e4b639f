program: ../../programs/control/counted-loops.ll
cases:
  - {name: exactly-256-trips, call: squares_below_256, expect: {returns: 5559680}}  # 255 * 256 * 511 / 6
  - {name: limit-reached, call: unguarded_limit, args: [255], expect: {returns: 254}}
  - {name: limit-of-zero, call: unguarded_limit, args: [0], expect: {returns: 701}}
  - name: index-wraps
    call: wrapping_index
    args: [table]
    memory:
      table: [{u16: [1, 0, 0, 20, 0, 0, 300]}, {zeros: 486}, {u16: [4000, 0, 0, 50000]}]
    expect: {returns: 54321}
  - name: downwards-by-a-stride
    call: strided
    args: [to, 2, 5]
    memory: {to: {zeros: 22}}
    expect:
      returns: 2
      memory: {to: {u16: [0, 0, 2, 0, 0, 0, 6, 0, 0, 0, 10]}}
  - {name: negative-start, call: from_below_zero, expect: {returns: -4}}  # -2 - 1 - 1 + 0
