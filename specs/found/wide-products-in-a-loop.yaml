program: ../../programs/found/wide-products-in-a-loop.ll
targets: [avr]
compilers: ["spillc -O0 -stress=witness,frame"]
cases:
  - {name: ends-in-time, call: overflows, args: [-0x3000000000000000000000000000001], oracle: listed, expect: {returns: 200}}
