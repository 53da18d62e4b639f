program: ../../programs/calls/stack-arguments.ll
compilers:
  - spillc -O0
  - spillc -O2
  - spillc -O2 -verify-machineinstrs -stress=registers,frame
  - spillc -O2 -verify-machineinstrs -stress=witness
cases:
  - name: receives
    call: receive
    args: [0xe7, 0x2a3a2107, 0xf54d, 0xc7859faeecc3f80c, 0xb6, 0xc4bb895c608099f6, 0xbf4e, 0xa603e9e1, 0x1c, 0x8c51,
           0xcede24428a013fda, 0x0324aac3]
    expect: {returns: 0x418946f067d319d0}
  - name: permutes
    call: permute
    args: [0xe7, 0x2a3a2107, 0xf54d, 0xc7859faeecc3f80c, 0xb6, 0xc4bb895c608099f6, 0xbf4e, 0xa603e9e1, 0x1c, 0x8c51,
           0xcede24428a013fda, 0x0324aac3]
    stubs:
      take:
        expect:
          args: [0xb6, 0xa603e9e1, 0x8c51, 0xcede24428a013fda, 0x1c, 0xc7859faeecc3f80c, 0xf54d, 0x0324aac3, 0xe7,
                 0xbf4e, 0xc4bb895c608099f6, 0x2a3a2107]
    expect: {calls: [take]}
  - name: permutes-in-tail-position
    call: permute_in_tail_position
    args: [0xe7, 0x2a3a2107, 0xf54d, 0xc7859faeecc3f80c, 0xb6, 0xc4bb895c608099f6, 0xbf4e, 0xa603e9e1, 0x1c, 0x8c51,
           0xcede24428a013fda, 0x0324aac3]
    stubs:
      take:
        expect:
          args: [0xb6, 0xa603e9e1, 0x8c51, 0xcede24428a013fda, 0x1c, 0xc7859faeecc3f80c, 0xf54d, 0x0324aac3, 0xe7,
                 0xbf4e, 0xc4bb895c608099f6, 0x2a3a2107]
    expect: {calls: [take]}
  - name: receives-doubles
    call: polynomial
    args: [-2, 0.5, 1.5, 2.5, 3.5, 4.5, 5.5, 6.5, 7.5, 8.5, 9.5, -3]
    expect: {returns: -56.5}
