program: ../../programs/control/phis.ll
compilers:
  - spillc -O0
  - spillc -O2
  - spillc -O2 -verify-machineinstrs -stress=registers,frame
  - spillc -O2 -verify-machineinstrs -stress=witness
cases:
  - {name: swapped-phis, call: gcd, args: [2269806340, 1402817466], expect: {returns: 2}}
  - {name: loop-never-entered, call: gcd, args: [12, 0], expect: {returns: 12}}
  - {name: lost-copy, call: last_power_below, args: [7000], expect: {returns: 6561}}
  - {name: irreducible-first-entry, call: irreducible, args: [3, 0], expect: {returns: 34}}
  - {name: irreducible-second-entry, call: irreducible, args: [3, 1], expect: {returns: 18}}
  - {name: condition-true-throughout, call: reuse_condition, args: [-5, 100], expect: {returns: -1616}}
  - {name: condition-false-throughout, call: reuse_condition, args: [100, -5], expect: {returns: 100}}
