program: ../../programs/frames/protector.ll
known-failures:
  - {compiler: llc, version: 22, target: avr, phase: compile, reason: it has no stack protector for AVR}
cases:
  - {name: intact, call: characters, args: [16], expect: {returns: 7}}
  - {name: overrun, call: characters, args: [17], expect: {fault: abort}}
  - {name: strong-intact, call: escaping, args: [16], expect: {returns: 7}}
  - {name: strong-overrun, call: escaping, args: [17], expect: {fault: abort}}
  - {name: tail-call, call: before_a_jump, args: [16], stubs: {leave: {returns: 7}}, expect: {returns: 7}}
  - {name: overrun-before-a-tail-call, call: before_a_jump, args: [17], stubs: {leave: {}}, expect: {fault: abort}}
  - name: no-check-where-nothing-escapes
    call: unexposed
    args: [9]
    expect: {returns: 9, instructions: {max: 9}, avr: {instructions: {max: 14}}}
