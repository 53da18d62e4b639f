program: ../../programs/floats/arithmetic.ll
cases:
  - name: f32-inexact
    call: compute32
    args: [out, 0.1, -3.0]
    memory: {out: {zeros: 24}}
    expect: {memory: {out: {f32: [-2.9, 3.1, -0.3, -0.033333335, -0.1, -3.0]}}}
  - name: f32-tie-rounds-to-even
    call: compute32
    args: [out, 16777218.0, 1.0]
    memory: {out: {zeros: 24}}
    expect: {memory: {out: {f32: [16777220.0, 16777216.0, 16777218.0, 16777218.0, -16777218.0, -1.0]}}}
  - name: f32-subnormal-result
    call: compute32
    args: [out, 1.7632415e-38, 0.375]
    memory: {out: {zeros: 24}}
    expect: {memory: {out: {f32: [0.375, -0.375, 6.612156e-39, 4.7019774e-38, -1.7632415e-38, -0.375]}}}
  - name: f32-zero-keeps-its-sign
    call: compute32
    args: [out, -0.0, 5.0]
    memory: {out: {zeros: 24}}
    expect: {memory: {out: {f32: [5.0, -5.0, -0.0, -0.0, 0.0, 5.0]}}}
  - name: f64-inexact
    call: compute64
    args: [out, 0.1, -3.0]
    memory: {out: {zeros: 48}}
    expect: {memory: {out: {f64: [-2.9, 3.1, -0.30000000000000004, -0.03333333333333333, -0.1, -3.0]}}}
  - name: f64-tie-rounds-to-even
    call: compute64
    args: [out, 9007199254740994.0, 1.0]
    memory: {out: {zeros: 48}}
    expect:
      memory:
        out:
          f64: [9007199254740996.0, 9007199254740992.0, 9007199254740994.0, 9007199254740994.0, -9007199254740994.0,
                -1.0]
  - name: f64-subnormal-result
    call: compute64
    args: [out, 3.337610787760802e-308, 0.375]
    memory: {out: {zeros: 48}}
    expect:
      memory:
        out: {f64: [0.375, -0.375, 1.251604045410301e-308, 8.900295434028806e-308, -3.337610787760802e-308, -0.375]}
  - name: f64-zero-keeps-its-sign
    call: compute64
    args: [out, -0.0, 5.0]
    memory: {out: {zeros: 48}}
    expect: {memory: {out: {f64: [5.0, -5.0, -0.0, -0.0, 0.0, 5.0]}}}
