program: ../../programs/avr/builtins.ll
targets: ["avr:atmega1284p"]
known-failures:
  - {compiler: llc, version: 22, phase: compile, message: allocate output register}
cases:
  # The return takes four cycles. The counts lie on each side of every change in the loop's width.
  - {name: waits-0, call: wait_0, expect: {cycles: 4}}
  - {name: waits-1, call: wait_1, expect: {cycles: 5}}
  - {name: waits-6, call: wait_6, expect: {cycles: 10}}
  - {name: waits-7, call: wait_7, expect: {cycles: 11}}
  - {name: waits-8, call: wait_8, expect: {cycles: 12}}
  - {name: waits-768, call: wait_768, expect: {cycles: 772}}
  - {name: waits-770, call: wait_770, expect: {cycles: 774}}
  - {name: waits-771, call: wait_771, expect: {cycles: 775}}
  - {name: waits-160000, call: wait_160000, expect: {cycles: 160004}}
  - {name: waits-262148, call: wait_262148, expect: {cycles: 262152}}
  - {name: waits-262149, call: wait_262149, expect: {cycles: 262153}}
  - {name: waits-100000000, call: wait_100000000, limit: 200000000, expect: {cycles: 100000004}}
  - {name: waiting-keeps-values, call: wait_holding, args: [0x12345678], expect: {returns: 0x12345678}}
  - {name: single-instructions, call: idle, expect: {cycles: 14}}
  # One half times minus one quarter.
  - {name: fractional-product, call: scale, args: [0x04, 0xe0], expect: {returns: 0xf000}}
  - {name: far-address, call: read_far, args: [2], expect: {returns: 30}}
  - {name: stack-pointer-by-name, call: knows_sp, expect: {returns: 1}}
