program: ../../programs/avr/flash.ll
targets: [avr, avr:attiny85, avr:at90s8515, avr:atmega2560, avr:atmega4809]
cases:
  - {name: indexes-a-table, call: square, args: [7], expect: {returns: 4900}}
  - name: copies-a-string
    call: greet
    args: [buffer]
    memory: {buffer: {u8: [255, 255, 255, 255, 255, 255]}}
    expect: {memory: {buffer: [{string: hello}, {u8: [0]}]}}
