program: ../../programs/pressure/assembly-clobbers.ll
cases:
  - {name: ties-rotate-the-values, call: launder, args: [1, 20, 300], expect: {returns: 19}}
  - {name: comparison-survives, call: launder, args: [20, 1, 300], expect: {returns: 280}}
