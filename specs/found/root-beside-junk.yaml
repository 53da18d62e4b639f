program: ../../programs/found/root-beside-junk.ll
targets: [avr]
cases:
  - {name: of-zero, call: root, args: [0.0, 0xff000000], limit: 10000, expect: {returns: 0.0}}
