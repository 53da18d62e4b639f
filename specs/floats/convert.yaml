program: ../../programs/floats/convert.ll
cases:
  - {name: i32-rounds-to-even, call: from_i32, args: [-16777219], expect: {returns: -16777220.0}}
  - {name: u64-with-its-top-bit, call: from_u64, args: [0xfffffffffffff800], expect: {returns: 1.844674407370955e+19}}
  - {name: u64-is-rounded-once, call: from_u64_narrow, args: [0x8000008000000001], expect: {returns: 9.223373e+18}}
  - {name: truncates-towards-zero, call: to_i16, args: [-1234.99], expect: {returns: -1234}}
  - {name: u32-with-its-top-bit, call: to_u32, args: [4294967295.5], expect: {returns: 4294967295}}
  - {name: u64-above-the-signed-range, call: to_u64, args: [1.8e+19], expect: {returns: 18000000000000000000}}
  - {name: widens-exactly, call: widen, args: [0.1], expect: {returns: 0.10000000149011612}}
  - {name: narrows-to-nearest, call: narrow, args: [0.1], expect: {returns: 0.1}}
  - {name: saturates, call: saturated, args: [-1000000000.0], expect: {returns: -32768}}
  - {name: nan-saturates-to-zero, call: saturated, args: [nan], expect: {returns: 0}}
  - {name: half-rounds-to-nearest, call: half_bits, args: [0.3], expect: {returns: 0x34cd}}
