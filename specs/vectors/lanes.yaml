program: ../../programs/vectors/lanes.ll
cases:
  - name: multiplies-by-lane
    call: multiply_add
    args: [out, left, right]
    memory:
      out: {zeros: 16}
      left: {u32: [0x2265b1f5, 0x91b7584a, 0xd8f16adf, 0xcd613e30]}
      right: {u32: [0xf4bea973, 0xdcf4bb99, 0xf2a4d27b, 0xd95bafc8]}
    expect: {memory: {out: {u32: [0x2dffae10, 0xc299d23c, 0x8a854728, 0xb88b6584]}}}
  - name: selects-and-shuffles
    call: smaller_reversed
    args: [out, left, right]
    memory:
      out: {zeros: 16}
      left: {u32: [0x2265b1f5, 0x91b7584a, 0xd8f16adf, 0xcd613e30]}
      right: {u32: [0xf4bea973, 0xdcf4bb99, 0xf2a4d27b, 0xd95bafc8]}
    expect: {memory: {out: {u32: [0xcd613e30, 0xd8f16adf, 0x91b7584a, 0xf4bea973]}}}
  - name: reduces
    call: sum_bytes
    args: [bytes]
    memory: {bytes: {u8: [60, 151, 139, 33, 94, 234, 154, 121]}}
    expect: {returns: 986}
  - name: indexes-by-a-variable
    call: exchange_lane
    args: [bytes, 5, 9]
    memory: {bytes: {u8: [60, 151, 139, 33, 94, 234, 154, 121]}}
    expect:
      returns: 234
      memory: {bytes: {u8: [60, 151, 139, 33, 94, 9, 154, 121]}}
  - name: packs-a-mask
    call: sign_mask
    args: [bytes]
    memory: {bytes: {i8: [-1, 0, -3, -128, 1, 2, 127, 4]}}
    expect:
      returns: 0b00001101
      s390x: {returns: 0b10110000}
  - name: passes-and-returns
    call: scale_in_place
    args: [point]
    memory: {point: {f32: [1.5, 7.0]}}
    expect: {memory: {point: {f32: [3.0, -3.5]}}}
