program: ../../programs/floats/extended.ll
targets: [i686, x86_64]
cases:
  - {name: keeps-bit-63, call: recover, args: [9.223372036854776e+18, 1.0], expect: {returns: 1.0}}
  - {name: loses-bit-65, call: recover, args: [3.6893488147419103e+19, 1.0], expect: {returns: 0.0}}
  - {name: divides-all-64-bits, call: scale, args: [6917529027641081859, -3], expect: {returns: -2305843009213693953}}
