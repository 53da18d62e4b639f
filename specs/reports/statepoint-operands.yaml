program: ../../programs/reports/statepoint-operands.ll
targets: [i686, x86_64, s390x]
known-failures:
  - {compiler: llc, version: 22, target: [i686, s390x], phase: compile, reason: it has no statepoints there}
cases:
  - name: twenty-doubles
    call: sum_after_safepoint
    args: [values, object]
    memory:
      values:
        f64: [1.0, 2.0, 4.0, 8.0, 16.0, 32.0, 64.0, 128.0, 256.0, 512.0, 1024.0, 2048.0, 4096.0, 8192.0, 16384.0,
              32768.0, 65536.0, 131072.0, 262144.0, 524288.0]
      object: {zeros: 8}
    stubs: {poll: {}}
    expect:
      returns: 1048575.0
      memory: {object: {f64: [1048575.0]}}
      calls: [poll]
      executed: {spill: {min: 1}}
