program: ../../programs/found/far-half-store.ll
targets: [i686, x86_64, "s390x:z14"]
known-failures:
  - {compiler: llc, version: 22, target: s390x, phase: run, reason: it stores four bytes with STEY}
cases:
  - name: is-two-bytes
    call: clear
    args: [bytes, 524287]
    memory: {bytes: {hex: "11223344"}}
    expect: {memory: {bytes: {hex: "00003344"}}}
