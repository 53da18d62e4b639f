program: ../../programs/arithmetic/odd-widths.ll
cases:
  - name: i7-ignores-higher-bits
    call: odd7
    args: [out, 0xf2a74de452e6b478, 0x6513270e269e0d07]
    memory: {out: {zeros: 40}}
    expect:
      returns: 1
      memory:
        out:
          u64: [0x000000000000007f, 0xffffffffffffffc8, 0x0000000000000011, 0xffffffffffffffff, 0xfffffffffffffffe]
    known-failures:
      - {compiler: llc, version: 22, flags: -O0, target: avr, phase: run, reason: sign extension reads a stray register}
  - name: i12-ignores-higher-bits
    call: odd12
    args: [out, 0x44dcda6a797d7ede, 0x87751d4ca850102f]
    memory: {out: {zeros: 40}}
    expect:
      returns: 1
      memory:
        out:
          u64: [0x0000000000000f0d, 0xfffffffffffffac2, 0x0000000000000050, 0xfffffffffffffff8, 0xffffffffffffffb7]
    known-failures:
      - {compiler: llc, version: 22, flags: -O0, target: avr, phase: run, reason: sign extension reads a stray register}
  - name: i24-ignores-higher-bits
    call: odd24
    args: [out, 0x62032801b6dc1c28, 0x9530fcd9d6000d9b]
    memory: {out: {zeros: 40}}
    expect:
      returns: 1
      memory:
        out:
          u64: [0x0000000000dc29c3, 0xffffffffffb31438, 0x000000000000102d, 0xfffffffffffffbd9, 0xfffffffffff7070a]
    known-failures:
      - {compiler: llc, version: 22, flags: -O0, target: avr, phase: run, reason: sign extension reads a stray register}
  - name: i33-ignores-higher-bits
    call: odd33
    args: [out, 0x2ad1245d92010b38, 0x3bb427c00000059f]
    memory: {out: {zeros: 40}}
    expect:
      returns: 1
      memory:
        out:
          u64: [0x00000001920110d7, 0xffffffffb3de0fc8, 0x000000000047845d, 0xfffffffffffffa95, 0xffffffffe48042ce]
  - name: i65-ignores-higher-bits
    call: odd65
    args: [out, 0x83a52df249a6b7ed49f1b6106a2ca9a3, 0x755d2835719afa4000000000d83f117f]
    memory: {out: {zeros: 80}}
    expect:
      returns: 1
      memory:
        out:
          u128: [0x000000000000000149f1b611426bbb22, 0x000000000000000063a03950ea88fadd,
                 0x0000000000000000000000018699760c, 0xffffffffffffffffffffffff7c80e34d,
                 0xffffffffffffffffd27c6d841a8b2a68]
    known-failures:
      - {compiler: llc, version: 22, flags: -O0, target: avr, phase: run, reason: sign extension reads a stray register}
  - name: i256-product
    call: wide_product
    args: [out, 0x5db233956ea88f4b4f72fd3f7d254db8, 0x750b79840a35e888cea8684b60033cd6]
    memory: {out: {zeros: 32}}
    expect: {memory: {out: {u128: [0x2fc160ecc572a81a06678de4448e17d0, 0x2ad6a4b510ffb61a6380cddb726e6b13]}}}
  - name: i24-store-is-three-bytes
    call: increment24
    args: [bytes]
    memory: {bytes: {u8: [255, 255, 255, 77]}}
    expect: {memory: {bytes: {u8: [0, 0, 0, 77]}}}
