program: ../../programs/avr/two-runs.ll
targets: [avr, 'avr:atxmega128a1', 'avr:attiny85']
cases:
  - name: copies-and-steps-back
    call: copy
    args: [to, from]
    memory: {to: {zeros: 12}, from: {string: abcdefghijklmno}}
    expect:
      returns: to
      memory: {to: {string: defghijklmno}, from: [{u8: [0]}, {string: bcd}]}
