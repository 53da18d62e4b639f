program: ../../programs/calls/variadic.ll
cases:
  - {name: from-registers, call: dot_of_first, args: [2], expect: {returns: 21}}
  - {name: from-the-stack, call: dot_of_first, args: [10], expect: {returns: 10987654321}}
  - {name: copies-a-list, call: call_square, args: [-300], expect: {returns: 90000}}
