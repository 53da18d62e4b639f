program: ../../programs/calls/indirect.ll
targets: [i686, x86_64, s390x]
cases:
  - name: through-a-table
    call: apply
    args: [0, 1000]
    stubs: {outside: {returns: 0}}
    expect:
      returns: 4000
      calls: []
  - name: to-a-declared-function
    call: apply
    args: [2, 7]
    stubs: {outside: [{returns: 8, expect: {args: [7]}}, {returns: 9, expect: {args: [8]}}]}
    expect:
      returns: 9
      calls: [outside, outside]
  - name: computed-goto
    call: interpret
    args: [code, 4]
    memory: {code: {u8: [1, 2, 2, 1, 0]}}
    stubs: {outside: {returns: 0}}
    expect: {returns: 46}
