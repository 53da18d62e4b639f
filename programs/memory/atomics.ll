; Atomic operations. The narrow ones need a masked loop on s390x, and i64 needs CMPXCHG8B on i686.

@cell8 = global i8 0, align 1

; Applies each operation in turn, and stores what each found.
define void @modify8(ptr %out, i8 %a, i8 %b) {
  %xchg = atomicrmw xchg ptr @cell8, i8 %a seq_cst, align 1
  %add = atomicrmw add ptr @cell8, i8 %b seq_cst, align 1
  %sub = atomicrmw sub ptr @cell8, i8 %a seq_cst, align 1
  %and = atomicrmw and ptr @cell8, i8 %a seq_cst, align 1
  %nand = atomicrmw nand ptr @cell8, i8 %b seq_cst, align 1
  %or = atomicrmw or ptr @cell8, i8 %b seq_cst, align 1
  %xor = atomicrmw xor ptr @cell8, i8 %a seq_cst, align 1
  %max = atomicrmw max ptr @cell8, i8 %b seq_cst, align 1
  %umin = atomicrmw umin ptr @cell8, i8 %a seq_cst, align 1
  %last = load atomic i8, ptr @cell8 seq_cst, align 1
  store i8 %xchg, ptr %out
  %at.add = getelementptr i8, ptr %out, i16 1
  store i8 %add, ptr %at.add
  %at.sub = getelementptr i8, ptr %out, i16 2
  store i8 %sub, ptr %at.sub
  %at.and = getelementptr i8, ptr %out, i16 3
  store i8 %and, ptr %at.and
  %at.nand = getelementptr i8, ptr %out, i16 4
  store i8 %nand, ptr %at.nand
  %at.or = getelementptr i8, ptr %out, i16 5
  store i8 %or, ptr %at.or
  %at.xor = getelementptr i8, ptr %out, i16 6
  store i8 %xor, ptr %at.xor
  %at.max = getelementptr i8, ptr %out, i16 7
  store i8 %max, ptr %at.max
  %at.umin = getelementptr i8, ptr %out, i16 8
  store i8 %umin, ptr %at.umin
  %at.last = getelementptr i8, ptr %out, i16 9
  store i8 %last, ptr %at.last
  ret void
}

define i1 @replace8(i8 %start, i8 %expected, i8 %new) {
  store atomic i8 %start, ptr @cell8 seq_cst, align 1
  %pair = cmpxchg ptr @cell8, i8 %expected, i8 %new seq_cst seq_cst, align 1
  %replaced = extractvalue {i8, i1} %pair, 1
  ret i1 %replaced
}

@cell16 = global i16 0, align 2

; Applies each operation in turn, and stores what each found.
define void @modify16(ptr %out, i16 %a, i16 %b) {
  %xchg = atomicrmw xchg ptr @cell16, i16 %a seq_cst, align 2
  %add = atomicrmw add ptr @cell16, i16 %b seq_cst, align 2
  %sub = atomicrmw sub ptr @cell16, i16 %a seq_cst, align 2
  %and = atomicrmw and ptr @cell16, i16 %a seq_cst, align 2
  %nand = atomicrmw nand ptr @cell16, i16 %b seq_cst, align 2
  %or = atomicrmw or ptr @cell16, i16 %b seq_cst, align 2
  %xor = atomicrmw xor ptr @cell16, i16 %a seq_cst, align 2
  %max = atomicrmw max ptr @cell16, i16 %b seq_cst, align 2
  %umin = atomicrmw umin ptr @cell16, i16 %a seq_cst, align 2
  %last = load atomic i16, ptr @cell16 seq_cst, align 2
  store i16 %xchg, ptr %out
  %at.add = getelementptr i16, ptr %out, i16 1
  store i16 %add, ptr %at.add
  %at.sub = getelementptr i16, ptr %out, i16 2
  store i16 %sub, ptr %at.sub
  %at.and = getelementptr i16, ptr %out, i16 3
  store i16 %and, ptr %at.and
  %at.nand = getelementptr i16, ptr %out, i16 4
  store i16 %nand, ptr %at.nand
  %at.or = getelementptr i16, ptr %out, i16 5
  store i16 %or, ptr %at.or
  %at.xor = getelementptr i16, ptr %out, i16 6
  store i16 %xor, ptr %at.xor
  %at.max = getelementptr i16, ptr %out, i16 7
  store i16 %max, ptr %at.max
  %at.umin = getelementptr i16, ptr %out, i16 8
  store i16 %umin, ptr %at.umin
  %at.last = getelementptr i16, ptr %out, i16 9
  store i16 %last, ptr %at.last
  ret void
}

define i1 @replace16(i16 %start, i16 %expected, i16 %new) {
  store atomic i16 %start, ptr @cell16 seq_cst, align 2
  %pair = cmpxchg ptr @cell16, i16 %expected, i16 %new seq_cst seq_cst, align 2
  %replaced = extractvalue {i16, i1} %pair, 1
  ret i1 %replaced
}

@cell32 = global i32 0, align 4

; Applies each operation in turn, and stores what each found.
define void @modify32(ptr %out, i32 %a, i32 %b) {
  %xchg = atomicrmw xchg ptr @cell32, i32 %a seq_cst, align 4
  %add = atomicrmw add ptr @cell32, i32 %b seq_cst, align 4
  %sub = atomicrmw sub ptr @cell32, i32 %a seq_cst, align 4
  %and = atomicrmw and ptr @cell32, i32 %a seq_cst, align 4
  %nand = atomicrmw nand ptr @cell32, i32 %b seq_cst, align 4
  %or = atomicrmw or ptr @cell32, i32 %b seq_cst, align 4
  %xor = atomicrmw xor ptr @cell32, i32 %a seq_cst, align 4
  %max = atomicrmw max ptr @cell32, i32 %b seq_cst, align 4
  %umin = atomicrmw umin ptr @cell32, i32 %a seq_cst, align 4
  %last = load atomic i32, ptr @cell32 seq_cst, align 4
  store i32 %xchg, ptr %out
  %at.add = getelementptr i32, ptr %out, i16 1
  store i32 %add, ptr %at.add
  %at.sub = getelementptr i32, ptr %out, i16 2
  store i32 %sub, ptr %at.sub
  %at.and = getelementptr i32, ptr %out, i16 3
  store i32 %and, ptr %at.and
  %at.nand = getelementptr i32, ptr %out, i16 4
  store i32 %nand, ptr %at.nand
  %at.or = getelementptr i32, ptr %out, i16 5
  store i32 %or, ptr %at.or
  %at.xor = getelementptr i32, ptr %out, i16 6
  store i32 %xor, ptr %at.xor
  %at.max = getelementptr i32, ptr %out, i16 7
  store i32 %max, ptr %at.max
  %at.umin = getelementptr i32, ptr %out, i16 8
  store i32 %umin, ptr %at.umin
  %at.last = getelementptr i32, ptr %out, i16 9
  store i32 %last, ptr %at.last
  ret void
}

define i1 @replace32(i32 %start, i32 %expected, i32 %new) {
  store atomic i32 %start, ptr @cell32 seq_cst, align 4
  %pair = cmpxchg ptr @cell32, i32 %expected, i32 %new seq_cst seq_cst, align 4
  %replaced = extractvalue {i32, i1} %pair, 1
  ret i1 %replaced
}

@cell64 = global i64 0, align 8

; Applies each operation in turn, and stores what each found.
define void @modify64(ptr %out, i64 %a, i64 %b) {
  %xchg = atomicrmw xchg ptr @cell64, i64 %a seq_cst, align 8
  %add = atomicrmw add ptr @cell64, i64 %b seq_cst, align 8
  %sub = atomicrmw sub ptr @cell64, i64 %a seq_cst, align 8
  %and = atomicrmw and ptr @cell64, i64 %a seq_cst, align 8
  %nand = atomicrmw nand ptr @cell64, i64 %b seq_cst, align 8
  %or = atomicrmw or ptr @cell64, i64 %b seq_cst, align 8
  %xor = atomicrmw xor ptr @cell64, i64 %a seq_cst, align 8
  %max = atomicrmw max ptr @cell64, i64 %b seq_cst, align 8
  %umin = atomicrmw umin ptr @cell64, i64 %a seq_cst, align 8
  %last = load atomic i64, ptr @cell64 seq_cst, align 8
  store i64 %xchg, ptr %out
  %at.add = getelementptr i64, ptr %out, i16 1
  store i64 %add, ptr %at.add
  %at.sub = getelementptr i64, ptr %out, i16 2
  store i64 %sub, ptr %at.sub
  %at.and = getelementptr i64, ptr %out, i16 3
  store i64 %and, ptr %at.and
  %at.nand = getelementptr i64, ptr %out, i16 4
  store i64 %nand, ptr %at.nand
  %at.or = getelementptr i64, ptr %out, i16 5
  store i64 %or, ptr %at.or
  %at.xor = getelementptr i64, ptr %out, i16 6
  store i64 %xor, ptr %at.xor
  %at.max = getelementptr i64, ptr %out, i16 7
  store i64 %max, ptr %at.max
  %at.umin = getelementptr i64, ptr %out, i16 8
  store i64 %umin, ptr %at.umin
  %at.last = getelementptr i64, ptr %out, i16 9
  store i64 %last, ptr %at.last
  ret void
}

define i1 @replace64(i64 %start, i64 %expected, i64 %new) {
  store atomic i64 %start, ptr @cell64 seq_cst, align 8
  %pair = cmpxchg ptr @cell64, i64 %expected, i64 %new seq_cst seq_cst, align 8
  %replaced = extractvalue {i64, i1} %pair, 1
  ret i1 %replaced
}
