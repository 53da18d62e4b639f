program: ../../programs/found/wide-add-of-a-constant.ll
known-failures:
  - {compiler: llc, version: 22, target: avr, phase: run, message: "returns: expected", reason: it adds a borrow as a carry}
cases:
  - {name: no-carry, call: upper_half_of_sum, args: [0xffffffffffff0000], expect: {returns: 0}}
  - {name: carry, call: upper_half_of_sum, args: [0xffffffffffffffc0], expect: {returns: 1}}
