program: ../../programs/floats/strict.ll
cases:
  - name: arithmetic
    call: root_of_share
    args: [-18.75, -3]
    expect: {returns: 2.5}
    known-failures:
      - {compiler: llc, version: 22, target: avr, phase: run, reason: it calls a sqrt that takes 32 bits}
  - {name: small-unsigned, call: to_unsigned, args: [7.9], expect: {returns: 7}}
  - {name: least-large-unsigned, call: to_unsigned, args: [9223372036854775808.0], expect: {returns: 0x8000000000000000}}
  - {name: greatest-unsigned, call: to_unsigned, args: [18446744073709549568.0], expect: {returns: 0xfffffffffffff800}}
  - {name: lanes, call: below_one, args: [nan, 0.5], expect: {returns: 2}}
