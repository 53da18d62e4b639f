program: ../../programs/arithmetic/double-width.ll
cases:
  - {name: product-at-the-edges, call: product, oracle: boundary}
  - {name: product-at-random, call: product, oracle: 100}
  - {name: tenth, call: tenth, args: [0xffff_ffff_ffff_ffff], expect: {returns: 1844674407370955161}}
  - {name: funnel32, call: funnel32, oracle: 200}
  - {name: funnel32-by-nothing, call: funnel32, args: [1, 2, 32], expect: {returns: 2}}
  - {name: funnel64, call: funnel64, oracle: 200}
  - {name: zeros-of-a-byte, call: zeros, oracle: 1000}
  - {name: zeros-of-zero, call: zeros, args: [0], expect: {returns: 0x88}}
