program: ../../programs/avr/io.ll
targets: [avr]
cases:
  - {name: changes-single-bits, call: set_and_clear, args: [0x81], expect: {returns: 0xa0}}
  - {name: in-and-out-take-a-cycle-each, call: echo, args: [0x5a], expect: {returns: 0x5a, cycles: 6}}
