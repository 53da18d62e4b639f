program: ../../programs/reports/s390x-scavenging.ll
targets: [s390x, s390x:z196, s390x:z16]
cases:
  - name: every-store-lands
    call: fill_columns
    args: [value]
    memory: {value: {u128: [0x0123456789abcdeffedcba9876543210]}}
    stubs:
      inspect:
        expect:
          memory:
            $0: {u128: [0x0123456789abcdeffedcba9876543210]}
            $0+320: {u128: [0x0123456789abcdeffedcba9876543210]}
            $0+640: {u128: [0x0123456789abcdeffedcba9876543210]}
            $0+960: {u128: [0x0123456789abcdeffedcba9876543210]}
            $0+1200: {u128: [0x0123456789abcdeffedcba9876543210]}
            $0+1520: {u128: [0x0123456789abcdeffedcba9876543210]}
            $0+1840: {u128: [0x0123456789abcdeffedcba9876543210]}
            $0+2160: {u128: [0x0123456789abcdeffedcba9876543210]}
            $0+2400: {u128: [0x0123456789abcdeffedcba9876543210]}
            $0+2720: {u128: [0x0123456789abcdeffedcba9876543210]}
            $0+3040: {u128: [0x0123456789abcdeffedcba9876543210]}
            $0+3360: {u128: [0x0123456789abcdeffedcba9876543210]}
    expect:
      calls: [inspect]
      stack: {min: 3600, max: 4095}
      s390x:z13: {executed: {O0: {far-offset: {min: 1}}}}
      s390x:z16: {executed: {O0: {far-offset: {min: 1}}}}
