program: ../../programs/found/recursion-that-pops.ll
targets: [i686]
cases:
  - {name: unwinds, call: depth, expect: {returns: 3}}
