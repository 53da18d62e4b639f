program: ../../programs/floats/fast-minimum.ll
cases:
  - {name: below, call: clamp, args: [-7.5, -2.0, 3.0], expect: {returns: -2.0}}
  - {name: within, call: clamp, args: [-1.5, -2.0, 3.0], expect: {returns: -1.5}}
  - {name: above, call: clamp, args: [1e30, -2.0, 3.0], expect: {returns: 3.0}}
