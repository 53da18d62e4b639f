program: ../../programs/frames/displacements.ll
cases:
  - name: aligned-words
    call: around_64
    args: [0x11223344]
    stubs:
      inspect:
        expect:
          memory:
            $0: {u32: [0x11223344]}
            $0+52: {u32: [0x11223345]}
            $0+56: {u32: [0x11223346]}
            $0+60: {u32: [0x11223347]}
            $0+64: {u32: [0x11223348]}
            $0+68: {u32: [0x11223349]}
            $0+124: {u32: [0x1122334a]}
            $0+128: {u32: [0x1122334b]}
            $0+252: {u32: [0x1122334c]}
            $0+256: {u32: [0x1122334d]}
            $0+296: {u32: [0x1122334e]}
    expect:
      returns: 0x05e3fb2d
      calls: [inspect]
      stack: {min: 300}
      avr: {executed: {far-offset: {min: 1}}}
  - name: words-across-the-limit
    call: straddling_64
    args: [0x11223344]
    stubs:
      inspect:
        expect:
          memory:
            $0+1: {u32: [0x11223344]}
            $0+53: {u32: [0x11223345]}
            $0+57: {u32: [0x11223346]}
            $0+61: {u32: [0x11223347]}
            $0+65: {u32: [0x11223348]}
            $0+69: {u32: [0x11223349]}
    expect:
      returns: 0x5ca0e563
      calls: [inspect]
      stack: {min: 80}
      avr: {executed: {far-offset: {min: 1}}}
