program: ../../programs/found/undefined-in-a-slot.ll
cases:
  - {name: unset, call: sum, args: [0, numbers], memory: {numbers: {zeros: 160}}, stubs: {pause: {}}, expect: {returns: 9}}
