# tiny-AES on an ATmega328P. The key and block are FIPS-197's, appendix C.1.
program: aes.c
flags: {c: [-DCBC=0, -DCTR=0]}
targets: avr:atmega328p
compilers: [avr-gcc -Os, clang-22 -Os, spillc -O2]
size:
  ram: {max: 523}
  gcc: {flash: {max: 1633}}
  clang: {flash: {max: 2257}}
anchors:
  - &plain {hex: 00112233 44556677 8899aabb ccddeeff}
  - &cipher {hex: 69c4e0d8 6a7b0430 d8cdb780 70b4c55a}
  - &memory
    ctx: {zeros: 176}
    key: {hex: 00010203 04050607 08090a0b 0c0d0e0f}
  - &keyed
    before: [{call: AES_init_ctx, args: [ctx, key]}]
    args: [ctx, block]
    constant-time: {vary: [key, block], runs: 100}
cases:
  - name: expands-the-key
    call: AES_init_ctx
    args: [ctx, key]
    memory: *memory
    constant-time: {vary: [key]}
    expect:
      memory: {ctx+160: {hex: 13111d7f e3944a17 f307a78b 4d2b30c5}}
      gcc: {cycles: {max: 2322}}
      clang: {cycles: {max: 2849}}
  - <<: *keyed
    name: encrypts
    call: AES_ECB_encrypt
    memory: {<<: *memory, block: *plain}
    expect:
      memory: {block: *cipher}
      gcc: {cycles: {max: 11220}}
      clang: {cycles: {max: 10743}}
  - <<: *keyed
    name: decrypts
    call: AES_ECB_decrypt
    memory: {<<: *memory, block: *cipher}
    expect:
      memory: {block: *plain}
      gcc: {cycles: {max: 19501}}
      clang: {cycles: {max: 14350}}
