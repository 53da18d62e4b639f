program: ../../programs/pressure/assembly-clobbers.ll
compilers:
  - spillc -O0
  - spillc -O2
  - spillc -O2 -verify-machineinstrs -stress=registers,frame
  - spillc -O2 -verify-machineinstrs -stress=witness
cases:
  - {name: ties-rotate-the-values, call: launder, args: [1, 20, 300], expect: {returns: 19}}
  - {name: comparison-survives, call: launder, args: [20, 1, 300], expect: {returns: 280}}
