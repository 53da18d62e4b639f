program: ../../programs/memory/globals.ll
cases:
  - {name: follows-initialised-pointers, call: weighted_sum, expect: {returns: 209009}}
  - {name: negative-index, call: letter, args: [-1], expect: {returns: 112}}
  - {name: two-dimensions, call: cell, args: [2, 3], expect: {returns: 23}}
  - {name: common-starts-at-zero, call: count, args: [70000], expect: {returns: 0, memory: {counter: {u32: [70000]}}}}
  - {name: missing-weak-symbol-is-null, call: has_optional, expect: {returns: 0}}
