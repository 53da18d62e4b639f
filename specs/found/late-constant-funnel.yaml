program: ../../programs/found/late-constant-funnel.ll
cases:
  - {name: goes-right, call: right, args: [0xa, 0x12345678, 1], expect: {returns: 0xa1234567}}
