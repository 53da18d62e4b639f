program: ../../programs/memory/thread-local.ll
targets: [i686, x86_64, s390x]
cases:
  - {name: start-from-their-initialisers, call: enter, args: [1000], expect: {returns: 1042}}
  - {name: keep-their-values, call: enter, args: [1000], before: [{call: enter, args: [5]}], expect: {returns: 1049}}
