program: ../../programs/found/shift-by-whole-words.ll
cases:
  - {name: by-nothing, call: right, args: [0x5_0000_0007, 0], expect: {returns: 0x5_0000_0007}}
  - {name: by-a-word, call: right, args: [0x5_0000_0007, 32], expect: {returns: 5}}
  - {name: wider-by-nothing, call: wider, args: [5, 7, 0], expect: {returns: 7}}
  - {name: wider-by-a-word, call: wider, args: [5, 7, 64], expect: {returns: 5}}
