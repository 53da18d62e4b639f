program: ../../programs/unwinding/exceptions.ll
targets: [i686, x86_64, s390x]
cases:
  - name: nothing-thrown
    call: catches
    args: [2]
    stubs: {work: {returns: 4}}
    expect: {returns: 7347, memory: {cleaned: {i32: 0}}}
  - name: first-clause
    call: catches
    args: [2]
    memory: {error: {i32: 30}}
    stubs: {work: {throws: error, thrown-type: apple}}
    expect: {returns: 44, memory: {cleaned: {i32: 10}}}
  - name: second-clause
    call: catches
    args: [2]
    memory: {error: {i32: 30}}
    stubs: {work: {throws: error, thrown-type: pear}}
    expect: {returns: 1044, memory: {cleaned: {i32: 10}}}
  - name: no-clause
    call: catches
    args: [2]
    memory: {error: {i32: 30}}
    stubs: {work: {throws: error, thrown-type: plum}}
    expect: {fault: exception, memory: {cleaned: {i32: 10}}}
  - name: catch-all-with-stack-arguments
    call: catches_all
    args: [9]
    stubs:
      many: {throws: null}
      work: {expect: {args: [9]}, returns: 5}
    expect: {returns: 5, calls: [many, work]}
