program: ../../programs/reports/avr-nested-call-frames.ll
cases:
  - name: product-in-registers
    call: record_product
    args: [0x123456789abcdef1, 0xfedcba9876543211, 1]
    stubs: {record: {expect: {args: [0xfedcba9876543211, 0xb8b7dfa7a43cfee1, 0xfefcfef8fefcfef1]}}}
    expect: {calls: [record]}
  - {name: call-not-made, call: record_product, args: [1, 2, 0], stubs: {record: {}}, expect: {calls: []}}
  - name: quotient-on-the-stack
    call: record_division
    args: [0xfedcba9876543211, 1000003]
    stubs: {record: {expect: {args: [0xfedcba9876543211, 713575, 0x000010b3dda0250e]}}}
    expect: {calls: [record]}
