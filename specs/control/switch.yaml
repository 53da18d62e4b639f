program: ../../programs/control/switch.ll
cases:
  - {name: dense-first, call: dense, args: [10], expect: {returns: 703}}
  - {name: dense-last, call: dense, args: [25], expect: {returns: 4378}}
  - {name: dense-hole, call: dense, args: [17], expect: {returns: 999}}
  - {name: dense-just-below, call: dense, args: [9], expect: {returns: 999}}
  - {name: dense-just-above, call: dense, args: [26], expect: {returns: 999}}
  - {name: dense-low-byte-alone-matches, call: dense, args: [268], expect: {returns: 999}}
  - {name: sparse-least, call: sparse, args: [-2147483648], expect: {returns: 1}}
  - {name: sparse-minus-one, call: sparse, args: [-1], expect: {returns: 3}}
  - {name: sparse-greatest, call: sparse, args: [2147483647], expect: {returns: 8}}
  - {name: sparse-between, call: sparse, args: [257], expect: {returns: 999}}
  - {name: wide-high-half-matters, call: wide, args: [0x100000001], expect: {returns: 7}}
  - {name: wide-low-half-alone-matches, call: wide, args: [0x200000003], expect: {returns: 999}}
