program: ../../programs/avr/devices.ll
targets: [avr:at90s8515, avr:attiny13, avr:attiny85, avr:attiny40, avr:atmega8, avr:atmega1284p, avr:atmega2560,
          avr:atxmega128a1, avr:attiny1614, avr:avr128da28]
cases:
  - name: first-choice
    call: pick_scaled
    args: [7001, 0]
    expect: {returns: 2333}
    known-failures:
      - {compiler: llc, version: 22, target: avr:attiny40, phase: run, reason: it sets only SPL}
  - name: second-choice
    call: pick_scaled
    args: [7001, 1]
    expect: {returns: 6300}
    known-failures:
      - {compiler: llc, version: 22, target: avr:attiny40, phase: run, reason: it sets only SPL}
