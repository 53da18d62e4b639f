program: ../../programs/frames/dynamic.ll
known-failures:
  - {compiler: llc, version: 22, target: avr, phase: run, reason: the block starts in free stack}
cases:
  - name: ends-of-2-bytes-survive-a-call
    call: ends_survive
    args: [2, 0xa5, 0x3c]
    stubs: {pause: {}}
    expect:
      returns: 0xa53c
      stack: {min: 2}
  - name: ends-of-301-bytes-survive-a-call
    call: ends_survive
    args: [301, 0xa5, 0x3c]
    stubs: {pause: {}}
    expect:
      returns: 0xa53c
      stack: {min: 301}
  - {name: stackrestore-frees-each-block, call: reuse, args: [50, 300], expect: {returns: 45150, stack: {max: 600}}}
  - name: stack-arguments-below-a-block
    call: call_below
    args: [3, 0x1122334455667788]
    stubs: {take: {expect: {memory: {$7: {u64: [0x1122334455667788]}}}}}
    expect: {calls: [take]}
