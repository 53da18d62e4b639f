program: ../../programs/calls/byval.ll
known-failures:
  - {compiler: llc, version: 22, target: [avr, s390x], phase: run, reason: it makes no copy}
cases:
  - name: copies-word-0
    call: consume_twice
    args: [words, 0]
    memory:
      words:
        u16: [100, 101, 102, 103, 104, 105, 106, 107, 108, 109, 110, 111, 112, 113, 114, 115, 116, 117, 118, 119]
    expect:
      returns: 201
      memory: {words+0: {u16: [100]}}
  - name: copies-word-19
    call: consume_twice
    args: [words, 19]
    memory:
      words:
        u16: [100, 101, 102, 103, 104, 105, 106, 107, 108, 109, 110, 111, 112, 113, 114, 115, 116, 117, 118, 119]
    expect:
      returns: 239
      memory: {words+38: {u16: [119]}}
