program: ../../programs/pressure/across-a-call.ll
compilers:
  - spillc -O0
  - spillc -O2
  - spillc -O2 -verify-machineinstrs -stress=registers,frame
  - spillc -O2 -verify-machineinstrs -stress=witness
cases:
  - name: 24-of-i8
    call: reverse8
    args: [values]
    memory:
      values:
        u8: [0x3a, 0x5e, 0xf6, 0x60, 0x20, 0x31, 0xb4, 0x0b, 0x15, 0x23, 0x3f, 0xcf, 0xff, 0x81, 0x35, 0x66, 0xa4,
             0x07, 0x75, 0x7c, 0x74, 0x63, 0x7e, 0x92]
    stubs: {pause: {}}
    expect:
      memory:
        values:
          u8: [0x92, 0x7e, 0x63, 0x74, 0x7c, 0x75, 0x07, 0xa4, 0x66, 0x35, 0x81, 0xff, 0xcf, 0x3f, 0x23, 0x15, 0x0b,
               0xb4, 0x31, 0x20, 0x60, 0xf6, 0x5e, 0x3a]
      calls: [pause]
      executed: {spill: {min: 1}, reload: {min: 1}}
  - name: 20-of-i16
    call: reverse16
    args: [values]
    memory:
      values:
        u16: [0x5c8c, 0x781e, 0x7b00, 0x48f1, 0x6abd, 0x3a05, 0x725e, 0x017f, 0x68d6, 0xdaa8, 0xa85f, 0xb604, 0x4244,
              0x3ce4, 0xa28f, 0x38f1, 0x0297, 0x4bed, 0x4d52, 0xd09e]
    stubs: {pause: {}}
    expect:
      memory:
        values:
          u16: [0xd09e, 0x4d52, 0x4bed, 0x0297, 0x38f1, 0xa28f, 0x3ce4, 0x4244, 0xb604, 0xa85f, 0xdaa8, 0x68d6,
                0x017f, 0x725e, 0x3a05, 0x6abd, 0x48f1, 0x7b00, 0x781e, 0x5c8c]
      calls: [pause]
      executed: {spill: {min: 1}, reload: {min: 1}}
  - name: 20-of-i64
    call: reverse64
    args: [values]
    memory:
      values:
        u64: [0x1ff63c0179e58218, 0x9cecdeeea1560927, 0x89419f936769fc6f, 0xafd60b62eb86b180, 0x34194e2904506350,
              0x44c6267afcd40b9d, 0xe9a60be9b440d80f, 0xa1eedf23cdd29d96, 0xc3b82493cd985768, 0xb2db3722338ccb9c,
              0xc73791d7d1c5554e, 0xf9997523a728f840, 0x146e902c25be0914, 0x6aaf1061dc80372e, 0x32c129e670a6383e,
              0x064cdc2db8a65eba, 0x6726c87d156b2102, 0xe96ca3ecadf16743, 0xed7a429f015e2d1d, 0x2cb0327c10570e51]
    stubs: {pause: {}}
    expect:
      memory:
        values:
          u64: [0x2cb0327c10570e51, 0xed7a429f015e2d1d, 0xe96ca3ecadf16743, 0x6726c87d156b2102, 0x064cdc2db8a65eba,
                0x32c129e670a6383e, 0x6aaf1061dc80372e, 0x146e902c25be0914, 0xf9997523a728f840, 0xc73791d7d1c5554e,
                0xb2db3722338ccb9c, 0xc3b82493cd985768, 0xa1eedf23cdd29d96, 0xe9a60be9b440d80f, 0x44c6267afcd40b9d,
                0x34194e2904506350, 0xafd60b62eb86b180, 0x89419f936769fc6f, 0x9cecdeeea1560927, 0x1ff63c0179e58218]
      calls: [pause]
      executed: {spill: {min: 1}, reload: {min: 1}}
      avr: {executed: {spill: {min: 1}, reload: {min: 1}, far-offset: {min: 1}}}
  - name: 20-doubles
    call: reverse_doubles
    args: [values]
    memory:
      values:
        f64: [-7.0, -5.75, -4.5, -3.25, -2.0, -0.75, 0.5, 1.75, 3.0, 4.25, 5.5, 6.75, 8.0, 9.25, 10.5, 11.75, 13.0,
              14.25, 15.5, 16.75]
    stubs: {pause: {}}
    expect:
      memory:
        values:
          f64: [16.75, 15.5, 14.25, 13.0, 11.75, 10.5, 9.25, 8.0, 6.75, 5.5, 4.25, 3.0, 1.75, 0.5, -0.75, -2.0, -3.25,
                -4.5, -5.75, -7.0]
      executed: {spill: {min: 1}, reload: {min: 1}}
