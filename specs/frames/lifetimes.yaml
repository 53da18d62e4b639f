program: ../../programs/frames/lifetimes.ll
compilers: [spillc -O2]
cases:
  - {name: two-large-objects-take-the-room-of-one, call: in_turn, args: [3], expect: {returns: 33, stack: {max: 1000}}}
  - {name: alive-across-a-back-edge, call: round_the_loop, expect: {returns: 42}}
