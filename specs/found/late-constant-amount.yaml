program: ../../programs/found/late-constant-amount.ll
cases:
  - {name: shifts-by-three, call: shift, args: [5, 1], expect: {returns: 40}}
