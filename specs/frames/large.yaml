program: ../../programs/frames/large.ll
targets: [i686, x86_64, s390x]
cases:
  - name: twelve-bits
    call: around_4096
    args: [0x11223344]
    stubs:
      inspect:
        expect:
          memory:
            $0: {u32: [0x11223344]}
            $0+3920: {u32: [0x11223345]}
            $0+3924: {u32: [0x11223346]}
            $0+3928: {u32: [0x11223347]}
            $0+3932: {u32: [0x11223348]}
            $0+3936: {u32: [0x11223349]}
            $0+3940: {u32: [0x1122334a]}
            $0+4088: {u32: [0x1122334b]}
            $0+4092: {u32: [0x1122334c]}
            $0+4096: {u32: [0x1122334d]}
            $0+8188: {u32: [0x1122334e]}
    expect:
      returns: 0x05e3fb2d
      calls: [inspect]
      stack: {min: 8192}
  - name: twenty-bits
    call: around_524288
    args: [0x11223344]
    stubs:
      inspect:
        expect:
          memory:
            $0: {u32: [0x11223344]}
            $0+524112: {u32: [0x11223345]}
            $0+524116: {u32: [0x11223346]}
            $0+524120: {u32: [0x11223347]}
            $0+524124: {u32: [0x11223348]}
            $0+524128: {u32: [0x11223349]}
            $0+524132: {u32: [0x1122334a]}
            $0+524284: {u32: [0x1122334b]}
            $0+524288: {u32: [0x1122334c]}
            $0+599996: {u32: [0x1122334d]}
    expect:
      returns: 0xfc4097f5
      calls: [inspect]
      stack: {min: 600000}
      s390x: {executed: {far-offset: {min: 1}}}
  - name: arguments-beyond-the-frame
    call: far_arguments
    args: [1, 2, 3, 4, 5, 6, 7, 8]
    stubs: {inspect: {}}
    expect:
      returns: 12345678
      stack: {min: 600000}
      executed: {stack-adjust: {min: 1}}
