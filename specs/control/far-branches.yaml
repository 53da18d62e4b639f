program: ../../programs/control/far-branches.ll
cases:
  - {name: medium-loop-skipped, call: medium, args: [0], expect: {returns: 7, memory: {sink: {u128: [0]}}}}
  - name: medium-loop-repeated
    call: medium
    args: [3]
    expect:
      returns: 9
      memory: {sink: {u128: [0x0c1824303c4854606c7884909ca8b4c0]}}
      avr: {executed: {relaxation: {min: 1}}}
  - {name: long-loop-skipped, call: long, args: [0], expect: {returns: 7, memory: {sink: {u128: [0]}}}}
  - name: long-loop-repeated
    call: long
    args: [3]
    expect:
      returns: 9
      memory: {sink: {u128: [0x4890d92169b1fa428ad31b63abf43c80]}}
      avr: {executed: {relaxation: {min: 1}}}
