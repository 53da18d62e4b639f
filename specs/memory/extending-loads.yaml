program: ../../programs/memory/extending-loads.ll
cases:
  - name: negative
    call: signed_sum
    args: [byte, half, word]
    memory: {byte: {i8: [-3]}, half: {i16: [-500]}, word: {i32: [-70000]}}
    expect: {returns: -70503}
  - name: signed-and-unsigned
    call: both_ways
    args: [byte]
    memory: {byte: {u8: [0xfe]}}
    expect: {returns: -508}
