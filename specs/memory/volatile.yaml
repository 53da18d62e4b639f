program: ../../programs/memory/volatile.ll
cases:
  - name: stores-in-order
    call: strobe
    args: [port]
    memory: {port: {zeros: 2}}
    expect: {writes: [{port: {u8: [1]}}, {port+1: {u8: [85]}}, {port: {u8: [1]}}, {port: {u8: [0]}}]}
  - name: unrelated-sum-is-not-folded
    call: read_then_offset
    args: [from, other, to]
    memory:
      from: {u8: [5, 6]}
      other: {zeros: 2}
      to: {zeros: 1}
    expect:
      returns: other+1
      memory:
        other: {u8: [0, 5]}
        to: {u8: [5]}
