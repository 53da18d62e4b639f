program: ../../programs/floats/compare.ll
cases:
  - name: f32-negatives
    call: compare32
    args: [out, -2.5, -1.0]
    memory: {out: {zeros: 14}}
    expect: {memory: {out: {u8: [0, 1, 1, 1, 0, 0, 1, 0, 1, 1, 1, 0, 0, 0]}}}
  - name: f32-zeros-of-both-signs
    call: compare32
    args: [out, 0.0, -0.0]
    memory: {out: {zeros: 14}}
    expect: {memory: {out: {u8: [1, 0, 0, 1, 0, 1, 1, 1, 0, 0, 1, 0, 1, 0]}}}
  - name: f32-unordered
    call: compare32
    args: [out, nan, 1.0]
    memory: {out: {zeros: 14}}
    expect: {memory: {out: {u8: [0, 0, 0, 0, 0, 0, 0, 1, 1, 1, 1, 1, 1, 1]}}}
    known-failures:
      - {compiler: llc, version: 22, target: avr, phase: run, reason: avr-libc's __unordsf2 returns -1}
  - name: f64-negatives
    call: compare64
    args: [out, -2.5, -1.0]
    memory: {out: {zeros: 14}}
    expect: {memory: {out: {u8: [0, 1, 1, 1, 0, 0, 1, 0, 1, 1, 1, 0, 0, 0]}}}
  - name: f64-zeros-of-both-signs
    call: compare64
    args: [out, 0.0, -0.0]
    memory: {out: {zeros: 14}}
    expect: {memory: {out: {u8: [1, 0, 0, 1, 0, 1, 1, 1, 0, 0, 1, 0, 1, 0]}}}
  - name: f64-unordered
    call: compare64
    args: [out, nan, 1.0]
    memory: {out: {zeros: 14}}
    expect: {memory: {out: {u8: [0, 0, 0, 0, 0, 0, 0, 1, 1, 1, 1, 1, 1, 1]}}}
