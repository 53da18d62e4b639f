program: ../../programs/avr/indirect.ll
targets: [avr, avr:attiny85, avr:atmega2560]
known-failures:
  - {compiler: llc, version: 22, flags: -O0, target: avr, phase: compile, message: ran out of registers}
cases:
  - name: through-a-table
    call: apply
    args: [0, 1000]
    stubs: {outside: {returns: 0}}
    expect:
      returns: 4000
      calls: []
  - name: to-a-declared-function
    call: apply
    args: [2, 7]
    stubs: {outside: [{returns: 8, expect: {args: [7]}}, {returns: 9, expect: {args: [8]}}]}
    expect:
      returns: 9
      calls: [outside, outside]
  - name: computed-goto
    call: interpret
    args: [code, 4]
    memory: {code: {u8: [1, 2, 2, 1, 0]}}
    stubs: {outside: {returns: 0}}
    expect: {returns: 46}
    known-failures:
      - {compiler: llc, version: 22, flags: -O2, target: avr, phase: run, reason: labels in data are byte addresses}
