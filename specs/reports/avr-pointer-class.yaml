program: ../../programs/reports/avr-pointer-class.ll
known-failures:
  - {compiler: llc, version: 14..22, phase: compile, message: ran out of registers}
cases:
  - name: ring-of-two
    call: make_ring
    memory:
      left: {zeros: 2}
      right: {zeros: 2}
    stubs: {new_node: [{returns: left}, {returns: right}]}
    expect:
      memory:
        left: {ptr: [right]}
        right: {ptr: [left]}
      calls: [new_node, new_node]
  - name: queue-of-one
    call: start_queue
    args: [queue]
    memory:
      queue: {u8: [9, 9, 9, 9]}
      entry: {u8: [1, 2, 3, 4]}
    stubs:
      new_node: {returns: entry}
      lock: {}
    expect:
      memory:
        queue: {ptr: [entry+2, null]}
        entry: {u8: [1, 0, 3, 4]}
      calls: [new_node, lock]
