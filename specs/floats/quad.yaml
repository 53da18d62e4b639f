program: ../../programs/floats/quad.ll
targets: [i686, x86_64, s390x]
cases:
  - {name: keeps-bit-112, call: recover, args: [5.192296858534828e+33, 1.0], expect: {returns: 1.0}}
  - {name: loses-bit-114, call: recover, args: [2.076918743413931e+34, 1.0], expect: {returns: 0.0}}
  - {name: divides-all-64-bits, call: scale, args: [6917529027641081859, -3], expect: {returns: -2305843009213693953}}
  # These results are from GCC's __float128.
  - {name: blends-1, call: blend, args: [7, 3, 1], expect: {returns: 0x95573fffffffffff}}
  - {name: blends-2, call: blend, args: [-2147483647, 1000000006, 12345], expect: {returns: 0x83a8843291a3da67}}
  - {name: blends-3, call: blend, args: [1, -12, 2147483647], expect: {returns: 0x9d355d1745d145d1}}
