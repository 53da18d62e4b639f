program: ../../programs/arithmetic/overflow.ll
cases:
  - name: i8-least-and-minus-one
    call: overflow8
    args: [out, 0x80, 0xff]
    memory: {out: {zeros: 6}}
    expect:
      returns: 0x80
      memory: {out: {u8: [1, 1, 1, 0, 1, 1]}}
  - name: i8-greatest-and-one
    call: overflow8
    args: [out, 0x7f, 0x01]
    memory: {out: {zeros: 6}}
    expect:
      returns: 0x7f
      memory: {out: {u8: [0, 1, 0, 0, 0, 0]}}
  - name: i8-product-just-fits-unsigned
    call: overflow8
    args: [out, 0x0f, 0x11]
    memory: {out: {zeros: 6}}
    expect:
      returns: 0xff
      memory: {out: {u8: [0, 0, 1, 0, 0, 1]}}
  - name: i16-least-and-minus-one
    call: overflow16
    args: [out, 0x8000, 0xffff]
    memory: {out: {zeros: 6}}
    expect:
      returns: 0x8000
      memory: {out: {u8: [1, 1, 1, 0, 1, 1]}}
  - name: i16-greatest-and-one
    call: overflow16
    args: [out, 0x7fff, 0x0001]
    memory: {out: {zeros: 6}}
    expect:
      returns: 0x7fff
      memory: {out: {u8: [0, 1, 0, 0, 0, 0]}}
  - name: i16-product-just-fits-unsigned
    call: overflow16
    args: [out, 0x00ff, 0x0101]
    memory: {out: {zeros: 6}}
    expect:
      returns: 0xffff
      memory: {out: {u8: [0, 0, 1, 0, 0, 1]}}
  - name: i32-least-and-minus-one
    call: overflow32
    args: [out, 0x80000000, 0xffffffff]
    memory: {out: {zeros: 6}}
    expect:
      returns: 0x80000000
      memory: {out: {u8: [1, 1, 1, 0, 1, 1]}}
    known-failures:
      - {compiler: llc, version: 22, target: avr, phase: run, reason: libgcc lacks its helper}
  - name: i32-greatest-and-one
    call: overflow32
    args: [out, 0x7fffffff, 0x00000001]
    memory: {out: {zeros: 6}}
    expect:
      returns: 0x7fffffff
      memory: {out: {u8: [0, 1, 0, 0, 0, 0]}}
    known-failures:
      - {compiler: llc, version: 22, target: avr, phase: run, reason: libgcc lacks its helper}
  - name: i32-product-just-fits-unsigned
    call: overflow32
    args: [out, 0x0000ffff, 0x00010001]
    memory: {out: {zeros: 6}}
    expect:
      returns: 0xffffffff
      memory: {out: {u8: [0, 0, 1, 0, 0, 1]}}
    known-failures:
      - {compiler: llc, version: 22, target: avr, phase: run, reason: libgcc lacks its helper}
  - name: i64-least-and-minus-one
    call: overflow64
    args: [out, 0x8000000000000000, 0xffffffffffffffff]
    memory: {out: {zeros: 6}}
    expect:
      returns: 0x8000000000000000
      memory: {out: {u8: [1, 1, 1, 0, 1, 1]}}
  - name: i64-greatest-and-one
    call: overflow64
    args: [out, 0x7fffffffffffffff, 0x0000000000000001]
    memory: {out: {zeros: 6}}
    expect:
      returns: 0x7fffffffffffffff
      memory: {out: {u8: [0, 1, 0, 0, 0, 0]}}
    known-failures:
      - {compiler: llc, version: 22, flags: -O0, target: avr, phase: run, reason: sign extension reads a stray register}
  - name: i64-product-just-fits-unsigned
    call: overflow64
    args: [out, 0x00000000ffffffff, 0x0000000100000001]
    memory: {out: {zeros: 6}}
    expect:
      returns: 0xffffffffffffffff
      memory: {out: {u8: [0, 0, 1, 0, 0, 1]}}
