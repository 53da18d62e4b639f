program: ../../programs/pressure/loop-state.ll
compilers:
  - spillc -O0
  - spillc -O2
  - spillc -O2 -verify-machineinstrs -stress=registers,frame
  - spillc -O2 -verify-machineinstrs -stress=witness
cases:
  - name: stirs-1-round
    call: stir
    args: [state, 1]
    memory:
      state:
        u32: [0x9f767c45, 0x4164d839, 0xbde5c099, 0x5bc8fbbc, 0xcb91ce37, 0xb0c11fde, 0xf1446bea, 0xd76d4330,
              0xbd69fe29, 0xa6eb8c9e, 0xec1d7da0, 0x87b0b125, 0x076ce2ef, 0xd7210dff, 0x77330bdb, 0xc6a53877,
              0xf17fd374, 0x3fc1ea36]
    expect:
      memory:
        state:
          u32: [0xe0db547d, 0xff4a98d1, 0x19aebc54, 0x275ac9f4, 0x7c52ee14, 0xa2058bc9, 0xc8b1af1b, 0x94d7415a,
                0x64558ac6, 0x93090a3f, 0x73ce2ec6, 0x8f1d9413, 0xde8df0ed, 0x4e5419d9, 0x3dd84451, 0xb8250bea,
                0x3141bdab, 0xdf38667c]
      executed: {spill: {min: 1}, reload: {min: 1}}
  - name: stirs-50-rounds
    call: stir
    args: [state, 50]
    memory:
      state:
        u32: [0x9f767c45, 0x4164d839, 0xbde5c099, 0x5bc8fbbc, 0xcb91ce37, 0xb0c11fde, 0xf1446bea, 0xd76d4330,
              0xbd69fe29, 0xa6eb8c9e, 0xec1d7da0, 0x87b0b125, 0x076ce2ef, 0xd7210dff, 0x77330bdb, 0xc6a53877,
              0xf17fd374, 0x3fc1ea36]
    expect:
      memory:
        state:
          u32: [0x7cad2e1f, 0x93f9bbc0, 0xeba6f0bf, 0x10a85ac0, 0xdbd5e325, 0xe1d57f17, 0x707b184b, 0x028f4a10,
                0xb5921cca, 0x87ca43dc, 0x018ec2b7, 0xd2f96f2c, 0xf7c39f78, 0xa2afe084, 0xb7da1014, 0x9562ab6b,
                0xcdb7def6, 0xcd3e69b3]
      executed: {spill: {min: 1}, reload: {min: 1}}
  - name: rotates-by-0
    call: rotate
    args: [state, 0]
    memory:
      state:
        u32: [0x9f767c45, 0x4164d839, 0xbde5c099, 0x5bc8fbbc, 0xcb91ce37, 0xb0c11fde, 0xf1446bea, 0xd76d4330,
              0xbd69fe29, 0xa6eb8c9e, 0xec1d7da0, 0x87b0b125, 0x076ce2ef, 0xd7210dff, 0x77330bdb, 0xc6a53877,
              0xf17fd374, 0x3fc1ea36]
    expect:
      memory:
        state:
          u32: [0x9f767c45, 0x4164d839, 0xbde5c099, 0x5bc8fbbc, 0xcb91ce37, 0xb0c11fde, 0xf1446bea, 0xd76d4330,
                0xbd69fe29, 0xa6eb8c9e, 0xec1d7da0, 0x87b0b125, 0x076ce2ef, 0xd7210dff, 0x77330bdb, 0xc6a53877,
                0xf17fd374, 0x3fc1ea36]
      executed: {spill: {min: 1}, reload: {min: 1}}
  - name: rotates-by-1
    call: rotate
    args: [state, 1]
    memory:
      state:
        u32: [0x9f767c45, 0x4164d839, 0xbde5c099, 0x5bc8fbbc, 0xcb91ce37, 0xb0c11fde, 0xf1446bea, 0xd76d4330,
              0xbd69fe29, 0xa6eb8c9e, 0xec1d7da0, 0x87b0b125, 0x076ce2ef, 0xd7210dff, 0x77330bdb, 0xc6a53877,
              0xf17fd374, 0x3fc1ea36]
    expect:
      memory:
        state:
          u32: [0x4164d839, 0xbde5c099, 0x5bc8fbbc, 0xcb91ce37, 0xb0c11fde, 0xf1446bea, 0xd76d4330, 0xbd69fe29,
                0xa6eb8c9e, 0xec1d7da0, 0x87b0b125, 0x076ce2ef, 0xd7210dff, 0x77330bdb, 0xc6a53877, 0xf17fd374,
                0x3fc1ea36, 0x9f767c45]
      executed: {spill: {min: 1}, reload: {min: 1}}
  - name: rotates-by-25
    call: rotate
    args: [state, 25]
    memory:
      state:
        u32: [0x9f767c45, 0x4164d839, 0xbde5c099, 0x5bc8fbbc, 0xcb91ce37, 0xb0c11fde, 0xf1446bea, 0xd76d4330,
              0xbd69fe29, 0xa6eb8c9e, 0xec1d7da0, 0x87b0b125, 0x076ce2ef, 0xd7210dff, 0x77330bdb, 0xc6a53877,
              0xf17fd374, 0x3fc1ea36]
    expect:
      memory:
        state:
          u32: [0xd76d4330, 0xbd69fe29, 0xa6eb8c9e, 0xec1d7da0, 0x87b0b125, 0x076ce2ef, 0xd7210dff, 0x77330bdb,
                0xc6a53877, 0xf17fd374, 0x3fc1ea36, 0x9f767c45, 0x4164d839, 0xbde5c099, 0x5bc8fbbc, 0xcb91ce37,
                0xb0c11fde, 0xf1446bea]
      executed: {spill: {min: 1}, reload: {min: 1}}
