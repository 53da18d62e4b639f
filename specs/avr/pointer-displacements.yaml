program: ../../programs/avr/pointer-displacements.ll
targets: [avr]
cases:
  - name: i16-at-62
    call: exchange_at_62
    args: [record, 0xf7f8]
    memory: {record: [{zeros: 58}, {u8: [58, 59, 60, 61, 62, 63, 64, 65, 66, 67, 68, 69]}]}
    expect:
      returns: 0x3f3e
      memory: {record+61: [{u8: [61]}, {u16: [0xf7f8]}, {u8: [64]}]}
  - name: i16-at-63
    call: exchange_at_63
    args: [record, 0xf7f8]
    memory: {record: [{zeros: 58}, {u8: [58, 59, 60, 61, 62, 63, 64, 65, 66, 67, 68, 69]}]}
    expect:
      returns: 0x403f
      memory: {record+62: [{u8: [62]}, {u16: [0xf7f8]}, {u8: [65]}]}
  - name: i32-at-61
    call: exchange_at_61
    args: [record, 0xf5f6f7f8]
    memory: {record: [{zeros: 58}, {u8: [58, 59, 60, 61, 62, 63, 64, 65, 66, 67, 68, 69]}]}
    expect:
      returns: 0x403f3e3d
      memory: {record+60: [{u8: [60]}, {u32: [0xf5f6f7f8]}, {u8: [65]}]}
  - name: i64-at-60
    call: exchange_at_60
    args: [record, 0xf1f2f3f4f5f6f7f8]
    memory: {record: [{zeros: 58}, {u8: [58, 59, 60, 61, 62, 63, 64, 65, 66, 67, 68, 69]}]}
    expect:
      returns: 0x434241403f3e3d3c
      memory: {record+59: [{u8: [59]}, {u64: [0xf1f2f3f4f5f6f7f8]}, {u8: [68]}]}
