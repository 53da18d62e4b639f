program: ../../programs/avr/assembly.ll
targets: [avr]
cases:
  - {name: module-assembly-is-callable, call: quarter, args: [4004], expect: {returns: 1001}}
  - {name: tied-upper-register, call: swap_and_mask, args: [0x9f], expect: {returns: 0x78}}
  - {name: register-pair-result, call: product, args: [250, 251], expect: {returns: 62750}}
  - {name: byte-modifiers-and-z, call: read_flash, args: [1], expect: {returns: 0xabcd}}
  - {name: local-label-loop, call: delay, args: [1000], expect: {cycles: {min: 4003, max: 4030}}}
