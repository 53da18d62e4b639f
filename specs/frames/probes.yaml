program: ../../programs/frames/probes.ll
targets: [i686, x86_64, s390x]
cases:
  - name: fixed
    call: fixed
    args: [77]
    stubs: {inspect: {expect: {memory: {$0: {u32: [77]}}}}}
    # Four whole pages, then the rest.
    expect: {returns: 77, stack: {min: 20000, max: 20600}, executed: {stack-adjust: {min: 5}}}
  - name: dynamic
    call: dynamic
    args: [77, 20000]
    stubs: {inspect: {expect: {memory: {$0: {u32: [1]}, $0+19996: {u32: [77]}}}}}
    expect: {returns: 77, stack: {min: 20000, max: 20600}, executed: {stack-adjust: {min: 5}}}
