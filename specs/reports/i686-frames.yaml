program: ../../programs/reports/i686-frames.ll
cases:
  - name: musttail-keeps-saved-registers
    call: measure
    args: [range]
    memory: {range: {u32: [15, 1, 75]}}
    expect: {returns: 60}
  - {name: realigned-frame-keeps-the-result, call: realigned, args: [0], expect: {returns: 1234}}
  - {name: realigned-frame-with-a-block, call: realigned, args: [100], expect: {returns: 1234}}
