program: ../../programs/calls/return-address.ll
cases:
  - {name: tells-places-apart, call: compare_places, expect: {returns: 3}}
