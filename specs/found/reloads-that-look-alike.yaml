program: ../../programs/found/reloads-that-look-alike.ll
targets: ["avr:attiny40"]
compilers: [spillc -Os -stress=witness]
cases:
  - {name: first, call: either, args: [1, 7, 1], expect: {returns: 7}}
  - {name: second, call: either, args: [0, 7, 1], expect: {returns: 1}}
