program: ../../programs/calls/return-address.ll
known-failures:
  - {compiler: llc, version: 22, target: avr, phase: compile, reason: it crashes}
cases:
  - {name: tells-places-apart, call: compare_places, expect: {returns: 3}}
