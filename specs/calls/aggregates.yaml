program: ../../programs/calls/aggregates.ll
cases:
  - name: fills-an-sret-buffer
    call: make
    args: [out, 1000]
    memory: {out: {u16: [9, 9, 9, 9, 9, 9]}}
    expect: {memory: {out: {u16: [1000, 0, 0, 0, 0, 1005]}}}
  - {name: passes-an-sret-buffer, call: make_and_read, args: [65533], expect: {returns: 2}}
  - {name: returns-two-values, call: split_and_add, args: [0x123456f8], expect: {returns: 0x0012354e}}
  - {name: returns-more-than-fits, call: span, args: [0x100000001, 0x500000000], expect: {returns: 0x3ffffffff}}
  - {name: passes-a-first-class-struct, call: area_by_300, args: [60000], expect: {returns: 18000000}}
