program: ../../programs/memory/blocks.ll
cases:
  - name: copies-an-odd-length
    call: copy_13
    args: [to, from]
    memory:
      to: {string: "--------------"}
      from: {string: abcdefghijklm}
    expect: {memory: {to: {string: abcdefghijklm-}}}
  - name: constant-move-up
    call: move_11
    args: [text+2, text]
    memory: {text: {string: abcdefghijklmn}}
    expect: {memory: {text: {string: ababcdefghijkn}}}
  - name: constant-move-down
    call: move_11
    args: [text, text+2]
    memory: {text: {string: abcdefghijklmn}}
    expect: {memory: {text: {string: cdefghijklmlmn}}}
  - name: variable-move-up
    call: move
    args: [text+1, text, 12]
    memory: {text: {string: abcdefghijklmn}}
    expect: {memory: {text: {string: aabcdefghijkln}}}
    known-failures:
      - {compiler: llc, version: 22, target: [i686, s390x], phase: run, reason: the length is not extended}
      - {compiler: llc, version: 22, flags: -O2, target: x86_64, phase: run, reason: the length is not extended}
  - name: empty-move
    call: move
    args: [text+1, text, 0]
    memory: {text: {string: abcdefghijklmn}}
    expect: {memory: {text: {string: abcdefghijklmn}}}
    known-failures:
      - {compiler: llc, version: 22, target: [i686, s390x], phase: run, reason: the length is not extended}
      - {compiler: llc, version: 22, flags: -O2, target: x86_64, phase: run, reason: the length is not extended}
  - name: fills-seven
    call: fill_7
    args: [text+3, 0x7a]
    memory: {text: {string: abcdefghijklmn}}
    expect: {memory: {text: {string: abczzzzzzzklmn}}}
  - name: fills-more-than-256
    call: fill_300
    args: [block, 7]
    memory: {block: {zeros: 301}}
    expect: {memory: {block: {u8: [7]}, block+254: {u8: [7, 7, 7, 7]}, block+299: {u8: [7, 0]}}}
