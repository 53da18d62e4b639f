program: ../../programs/pressure/carry-chains.ll
compilers:
  - spillc -O0
  - spillc -O2
  - spillc -O2 -verify-machineinstrs -stress=registers,frame
  - spillc -O2 -verify-machineinstrs -stress=witness
cases:
  - name: every-limb-carries
    call: alternate
    args: [terms]
    memory:
      terms:
        u128: [0xffffffffffffffffffffffffffffffff, 0x00000000000000000000000000000001,
               0x00000000000000000000000000000001, 0x00000000000000000000000000000001,
               0x00000000000000000000000000000001, 0x00000000000000000000000000000001,
               0x00000000000000000000000000000001, 0x00000000000000000000000000000001,
               0x00000000000000000000000000000001, 0x00000000000000000000000000000001]
    stubs: {pause: {}}
    expect:
      memory: {terms: {u128: [0x00000000000000000000000000000000]}}
      executed: {spill: {min: 1}, reload: {min: 1}}
      avr: {executed: {spill: {min: 1}, reload: {min: 1}, far-offset: {min: 1}}}
  - name: mixed-carries
    call: alternate
    args: [terms]
    memory:
      terms:
        u128: [0x4462ebfc5f915ef09cfbac6e7687a66e, 0xad38835eddd6ff552fa73207237751aa,
               0x76b6745180b65386569c803601a5ba50, 0x558298e214b044d79acd8acde5f6db1d,
               0xb339a4769ddcc6f8efb6fbfe8de4ab47, 0x2b5ebaa061076dc3ba6ace6c0a78250f,
               0xf386825473b7a490f23b2cc4b4174a67, 0x2b1e1885283b73a66c2ea417b99de255,
               0x21e6a46f1c670ea90d243a163cee5e2c, 0xfdb119a9ec801bdfdf2965b3819ad93b]
    stubs: {pause: {}}
    expect:
      memory: {terms: {u128: [0x5beeb5811929d2ae27805e6b4516a5aa]}}
      executed: {spill: {min: 1}, reload: {min: 1}}
      avr: {executed: {spill: {min: 1}, reload: {min: 1}, far-offset: {min: 1}}}
  - name: lowest-byte-decides
    call: count_ascents
    args: [terms]
    memory:
      terms:
        u128: [0x77000000000000000000000000000005, 0x77000000000000000000000000000006,
               0x77000000000000000000000000000006, 0x77000000000000000000000000000002,
               0x77000000000000000000000000000009, 0x77000000000000000000000000000001,
               0x77000000000000000000000000000000, 0x770000000000000000000000000000ff,
               0x77000000000000000000000000000100, 0x770000000000000000000000000000ff]
    stubs: {pause: {}}
    expect:
      returns: 4
      executed: {spill: {min: 1}, reload: {min: 1}}
  - name: highest-byte-decides
    call: count_ascents
    args: [terms]
    memory:
      terms:
        u128: [0x7b89296c6dcbac5008577eb1924770d3, 0x766bad0734c2da8003cc0f2793fdcab8,
               0x470b9805d2d6b8777dc59a3ad035d259, 0x08ceac392904cdefcf84b683a749f9c5,
               0x137a977753e8eb437d763fb9854a9657, 0xbedc25e6f3ebcf12f3d06f863fffc830,
               0x6b9f15c40b680c1c5c74e45eff1e5bef, 0x5ae6a2289a6ab329238123e5dc338383,
               0xd3ac535f489b340f6bd7f50361b0ee09, 0x2cb7362c74f2e2ed432779eeacca7f0d]
    stubs: {pause: {}}
    expect:
      returns: 3
      executed: {spill: {min: 1}, reload: {min: 1}}
