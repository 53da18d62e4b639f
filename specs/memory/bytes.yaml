program: ../../programs/memory/bytes.ll
cases:
  - {name: load-big, call: load_big, args: [p], memory: {p: {hex: 81 92 a3 b4}}, expect: {returns: 0x8192a3b4}}
  - {name: load-little, call: load_little, args: [p], memory: {p: {hex: 81 92 a3 b4}}, expect: {returns: 0xb4a39281}}
  - {name: load-big-raised, call: load_big_raised, args: [p], memory: {p: {hex: 81 92}}, expect: {returns: 0x8192_0000_0000}}
  - {name: load-around-a-store, call: load_around_a_store, args: [p], memory: {p: {hex: 81 92}}, expect: {returns: 0xff81}}
  - name: store-big
    call: store_big
    args: [p, 0x8192a3b4]
    memory: {p: {zeros: 4}}
    expect: {memory: {p: {hex: 81 92 a3 b4}}}
  - name: store-little-middle
    call: store_little_middle
    args: [p, 0x11223344_55667788]
    memory: {p: {zeros: 2}}
    expect: {memory: {p: {hex: 55 44}}}
  - {name: odd-element, call: odd_element, args: [p, 3], memory: {p: {u8: [0, 1, 2, 3, 4, 5, 6, 7, 8]}}, expect: {returns: 6}}
