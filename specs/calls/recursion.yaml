program: ../../programs/calls/recursion.ll
cases:
  - {name: 100-levels, call: descend, args: [100], expect: {returns: 0xddcccb29, stack: {min: 600}}}
  - name: 2000-levels
    targets: [i686, x86_64, s390x]
    call: descend
    args: [2000]
    expect:
      returns: 0x4abfd521
      stack: {min: 16000}
  - {name: nested-call-as-argument, call: ackermann, args: [2, 9], expect: {returns: 21}}
  - {name: fastcc, call: fibonacci, args: [17], expect: {returns: 1597}}
