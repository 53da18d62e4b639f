program: ../../programs/control/last-index.ll
cases:
  - {name: once, call: through, args: [6, 6], expect: {returns: 7}}
  - {name: every-byte, call: through, args: [0, 255], expect: {returns: 32768}}
  - {name: edges, call: through, oracle: boundary}
