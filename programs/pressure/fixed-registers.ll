; Instructions that insist on particular registers, while all their operands and earlier results stay live: division,
; wide multiplication and shift counts on x86 and s390x, and pointers on AVR, which has three.

define i32 @insist(ptr %in) {
  %from.v0 = getelementptr i32, ptr %in, i16 0
  %v0 = load volatile i32, ptr %from.v0
  %from.v1 = getelementptr i32, ptr %in, i16 1
  %v1 = load volatile i32, ptr %from.v1
  %from.v2 = getelementptr i32, ptr %in, i16 2
  %v2 = load volatile i32, ptr %from.v2
  %from.v3 = getelementptr i32, ptr %in, i16 3
  %v3 = load volatile i32, ptr %from.v3
  %from.v4 = getelementptr i32, ptr %in, i16 4
  %v4 = load volatile i32, ptr %from.v4
  %from.v5 = getelementptr i32, ptr %in, i16 5
  %v5 = load volatile i32, ptr %from.v5
  %from.v6 = getelementptr i32, ptr %in, i16 6
  %v6 = load volatile i32, ptr %from.v6
  %from.v7 = getelementptr i32, ptr %in, i16 7
  %v7 = load volatile i32, ptr %from.v7
  %quotient = udiv i32 %v0, %v1
  %remainder = urem i32 %v0, %v1
  %left = shl i32 %v2, %v3
  %wide4 = zext i32 %v4 to i64
  %wide6 = zext i32 %v6 to i64
  %product = mul i64 %wide4, %wide6
  %top = lshr i64 %product, 32
  %high = trunc i64 %top to i32
  %other = urem i32 %v4, %v5
  %right = lshr i32 %v6, %v7
  %scaled1 = mul i32 %quotient, 31
  %hash1 = add i32 %scaled1, %remainder
  %scaled2 = mul i32 %hash1, 31
  %hash2 = add i32 %scaled2, %left
  %scaled3 = mul i32 %hash2, 31
  %hash3 = add i32 %scaled3, %high
  %scaled4 = mul i32 %hash3, 31
  %hash4 = add i32 %scaled4, %other
  %scaled5 = mul i32 %hash4, 31
  %hash5 = add i32 %scaled5, %right
  %scaled6 = mul i32 %hash5, 31
  %hash6 = add i32 %scaled6, %v0
  %scaled7 = mul i32 %hash6, 31
  %hash7 = add i32 %scaled7, %v1
  %scaled8 = mul i32 %hash7, 31
  %hash8 = add i32 %scaled8, %v2
  %scaled9 = mul i32 %hash8, 31
  %hash9 = add i32 %scaled9, %v3
  %scaled10 = mul i32 %hash9, 31
  %hash10 = add i32 %scaled10, %v4
  %scaled11 = mul i32 %hash10, 31
  %hash11 = add i32 %scaled11, %v5
  %scaled12 = mul i32 %hash11, 31
  %hash12 = add i32 %scaled12, %v6
  %scaled13 = mul i32 %hash12, 31
  %hash13 = add i32 %scaled13, %v7
  ret i32 %hash13
}

; Adds up five streams into a sixth, with all six pointers stepping.
define void @mix_streams(ptr %table, i8 %count) {
entry:
  %from.start0 = getelementptr ptr, ptr %table, i16 0
  %start0 = load ptr, ptr %from.start0
  %from.start1 = getelementptr ptr, ptr %table, i16 1
  %start1 = load ptr, ptr %from.start1
  %from.start2 = getelementptr ptr, ptr %table, i16 2
  %start2 = load ptr, ptr %from.start2
  %from.start3 = getelementptr ptr, ptr %table, i16 3
  %start3 = load ptr, ptr %from.start3
  %from.start4 = getelementptr ptr, ptr %table, i16 4
  %start4 = load ptr, ptr %from.start4
  %from.start5 = getelementptr ptr, ptr %table, i16 5
  %start5 = load ptr, ptr %from.start5
  br label %next
next:
  %left = phi i8 [%count, %entry], [%fewer, %next]
  %p0 = phi ptr [%start0, %entry], [%after0, %next]
  %p1 = phi ptr [%start1, %entry], [%after1, %next]
  %p2 = phi ptr [%start2, %entry], [%after2, %next]
  %p3 = phi ptr [%start3, %entry], [%after3, %next]
  %p4 = phi ptr [%start4, %entry], [%after4, %next]
  %p5 = phi ptr [%start5, %entry], [%after5, %next]
  %byte0 = load volatile i8, ptr %p0
  %byte1 = load volatile i8, ptr %p1
  %byte2 = load volatile i8, ptr %p2
  %byte3 = load volatile i8, ptr %p3
  %byte4 = load volatile i8, ptr %p4
  %sum1 = add i8 %byte0, %byte1
  %sum2 = add i8 %sum1, %byte2
  %sum3 = add i8 %sum2, %byte3
  %sum4 = add i8 %sum3, %byte4
  store volatile i8 %sum4, ptr %p5
  %after0 = getelementptr i8, ptr %p0, i16 1
  %after1 = getelementptr i8, ptr %p1, i16 1
  %after2 = getelementptr i8, ptr %p2, i16 1
  %after3 = getelementptr i8, ptr %p3, i16 1
  %after4 = getelementptr i8, ptr %p4, i16 1
  %after5 = getelementptr i8, ptr %p5, i16 1
  %fewer = sub i8 %left, 1
  %more = icmp ne i8 %fewer, 0
  br i1 %more, label %next, label %done
done:
  ret void
}
