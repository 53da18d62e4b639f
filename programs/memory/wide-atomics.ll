; Atomic operations on 128 bits, which take a fixed group of registers.

@cell = global i128 0, align 16

define i1 @replace(i128 %start, i128 %expected, i128 %new) {
  store atomic i128 %start, ptr @cell seq_cst, align 16
  %pair = cmpxchg ptr @cell, i128 %expected, i128 %new seq_cst seq_cst, align 16
  %done = extractvalue { i128, i1 } %pair, 1
  ret i1 %done
}

define i128 @add(i128 %start, i128 %step) {
  store atomic i128 %start, ptr @cell release, align 16
  %old = atomicrmw add ptr @cell, i128 %step seq_cst, align 16
  %new = load atomic i128, ptr @cell acquire, align 16
  ret i128 %new
}
