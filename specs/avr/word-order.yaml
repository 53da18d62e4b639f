program: ../../programs/avr/word-order.ll
targets: [avr:atmega328p, avr:atxmega128a1]
cases:
  - name: high-byte-first
    targets: [avr:atmega328p]
    call: set_compare
    args: [timer, 0xbeef]
    memory: {timer: {zeros: 2}}
    expect: {writes: [{timer+1: {u8: [0xbe]}}, {timer: {u8: [0xef]}}]}
  - name: low-byte-first
    targets: [avr:atxmega128a1]
    call: set_compare
    args: [timer, 0xbeef]
    memory: {timer: {zeros: 2}}
    expect: {writes: [{timer: {u8: [0xef]}}, {timer+1: {u8: [0xbe]}}]}
