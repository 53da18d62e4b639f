program: ../../programs/avr/flash-strings.ll
targets: [avr]
cases:
  - name: formats
    call: formats
    args: [text]
    memory: {text: {zeros: 15}}
    expect: {returns: 14, stdout: "flash\n", memory: {text: {string: "flash| -42|fl!"}}}
  - name: copies
    call: copies
    args: [text]
    memory: {text: {zeros: 11}}
    expect: {returns: 0, memory: {text: {string: "%Sashflash"}}}
