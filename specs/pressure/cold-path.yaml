program: ../../programs/pressure/cold-path.ll
compilers:
  - spillc -O0
  - spillc -O2
  - spillc -O2 -verify-machineinstrs -stress=registers,frame
  - spillc -O2 -verify-machineinstrs -stress=witness
cases:
  - name: taken
    call: detour
    args: [values, 1]
    memory:
      values:
        u32: [0x424e617b, 0x4a6f188a, 0xaf6d114c, 0xe8d79f49, 0xaf1ffe0d, 0xcd502d42, 0xd96e182d, 0xe3d6e4b9,
              0x2f8b9e9d, 0xa6ea1c0d, 0x3b05e392, 0xaa8b230f, 0x25ac45a0, 0xde85eb90, 0x39a44721, 0xa415c4c8,
              0xbbe8f88d, 0x2ff7c0fc, 0x2155a41c, 0x1221b5a2]
    stubs: {pause: {}}
    expect:
      returns: 0x290a4b08
      calls: [pause]
      executed: {spill: {min: 1}, reload: {min: 1}}
  - name: not-taken
    call: detour
    args: [values, 0]
    memory:
      values:
        u32: [0x424e617b, 0x4a6f188a, 0xaf6d114c, 0xe8d79f49, 0xaf1ffe0d, 0xcd502d42, 0xd96e182d, 0xe3d6e4b9,
              0x2f8b9e9d, 0xa6ea1c0d, 0x3b05e392, 0xaa8b230f, 0x25ac45a0, 0xde85eb90, 0x39a44721, 0xa415c4c8,
              0xbbe8f88d, 0x2ff7c0fc, 0x2155a41c, 0x1221b5a2]
    stubs: {pause: {}}
    expect:
      returns: 0x3b6d83c6
      calls: []
      executed: {spill: {min: 1}}
