program: ../../programs/calls/variadic.ll
known-failures:
  - {compiler: llc, version: 22, target: s390x, phase: compile, message: Cannot select}
cases:
  - {name: from-registers, call: dot_of_first, args: [2], expect: {returns: 21}}
  - {name: from-the-stack, call: dot_of_first, args: [10], expect: {returns: 10987654321}}
  - {name: copies-a-list, call: call_square, args: [-300], expect: {returns: 90000}}
