program: ../../programs/reports/i686-coverage-counters.ll
known-failures:
  - {compiler: llc, version: 14..22, flags: -O2, phase: compile, message: ran out of registers}
cases:
  - name: results-and-counters
    call: shade
    args: [shaded, floor, pixels, 0.25]
    memory:
      shaded: {zeros: 6}
      floor: {u8: [50, 60, 70]}
      pixels: {u8: [10, 200, 70, 255, 59, 0]}
      counters: {at: 0x20400000, u64: [0xffffffff, 1, 2, 3, 4, 5, 6, 7, 0x1ffffffff]}
    stubs:
      blend:
        - {returns: [1, 2, 3], expect: {memory: {$0: {u8: [50, 200, 70]}}}}
        - {returns: [251, 252, 253], expect: {memory: {$0: {u8: [255, 60, 70]}}}}
    expect:
      memory:
        shaded: {u8: [1, 2, 3, 251, 252, 253]}
        counters: {u64: [0x100000000, 2, 3, 4, 5, 6, 7, 8, 0x200000000]}
      calls: [blend, blend]
      executed: {spill: {min: 1}, reload: {min: 1}}
