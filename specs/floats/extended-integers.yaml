program: ../../programs/floats/extended-integers.ll
targets: [i686, x86_64]
cases:
  - {name: truncates-below-the-top-bit, call: less_a_half, args: [0x7fffffffffffffff], expect: {returns: 0x7ffffffffffffffe}}
  # Above 2^63 there is no bit for the half, and the tie goes to the even neighbour.
  - {name: rounds-above-the-top-bit, call: less_a_half, args: [0xffffffffffffffff], expect: {returns: 0xfffffffffffffffe}}
  - {name: unsigned-word, call: third_unsigned, args: [4294967294], expect: {returns: 1431655764}}
  - {name: signed-word-toward-zero, call: third_signed, args: [-8], expect: {returns: -2}}
