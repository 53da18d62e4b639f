program: ../../programs/found/cold-float-result.ll
known-failures:
  - {compiler: llc, version: 22, target: x86_64, phase: run, message: "returns: expected", reason: it restores XMM0 over the result}
cases:
  - {name: arrives, call: result, expect: {returns: 1.5}}
