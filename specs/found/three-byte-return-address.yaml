program: ../../programs/found/three-byte-return-address.ll
targets: ["avr:atmega2560", "avr:atxmega128a1"]
known-failures:
  - {compiler: llc, version: 22, phase: run, message: "returns: expected", reason: it reads one byte too low}
cases:
  - {name: reads-its-argument, call: third, args: [1, 2, 0x11223344], expect: {returns: 0x11223344}}
