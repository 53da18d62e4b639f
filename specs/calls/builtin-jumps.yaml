program: ../../programs/calls/builtin-jumps.ll
targets: [i686, x86_64, s390x]
cases:
  - {name: from-two-frames-down, call: come_back, args: [1000, 1], expect: {returns: 1001}}
  - {name: from-five-frames-down, call: come_back, args: [1000, 4], expect: {returns: 1010}}
  - {name: from-the-next-frame-down, call: come_back, args: [1000, 0], expect: {returns: 1000}}
