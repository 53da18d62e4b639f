program: ../../programs/found/select-among-stack-arguments.ll
known-failures:
  - {compiler: llc, version: 22, flags: -O2, target: avr, phase: run, reason: it stores through a Y that it never set}
cases:
  - name: arrives
    call: pass
    args: [0]
    stubs: {take: {expect: {args: [1, 0, 0xe000, 2, 0xe000, 3, 0xe000, 3072]}}}
    expect: {calls: [take]}
