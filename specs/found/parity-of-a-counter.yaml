program: ../../programs/found/parity-of-a-counter.ll
cases:
  - name: alternates
    call: stripes
    args: [out]
    memory: {out: {u8: [9]}}
    expect:
      writes: [{out: {u8: [1]}}, {out: {u8: [0]}}, {out: {u8: [1]}}, {out: {u8: [0]}}]
