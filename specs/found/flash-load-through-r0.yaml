program: ../../programs/found/flash-load-through-r0.ll
targets: ["avr:atmega103", "avr:at90s8515"]
cases:
  - name: keeps-its-values
    call: crowded
    args: [1, 2, 0x11223344, 4, out, 5, 105]
    memory: {out: {zeros: 2}}
    expect: {returns: 9, memory: {cell: {u32: [0x11223344]}, out: {ptr: [cell]}}}
