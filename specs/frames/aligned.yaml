program: ../../programs/frames/aligned.ll
cases:
  - {name: fixed, call: fixed, args: [640], expect: {returns: 640}}
  - {name: fixed-and-dynamic, call: fixed_and_dynamic, args: [7, 640], expect: {returns: 1640}}
