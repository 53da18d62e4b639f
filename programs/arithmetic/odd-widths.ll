; Integers whose width is not that of any register. The arguments carry junk above the bits that count.

define i1 @odd7(ptr %out, i64 %a, i64 %b) {
  %x = trunc i64 %a to i7
  %y = trunc i64 %b to i7
  %narrow.sum = add i7 %x, %y
  %sum = zext i7 %narrow.sum to i64
  %narrow.product = mul i7 %x, %y
  %product = sext i7 %narrow.product to i64
  %narrow.quotient = udiv i7 %x, %y
  %quotient = zext i7 %narrow.quotient to i64
  %narrow.remainder = srem i7 %x, %y
  %remainder = sext i7 %narrow.remainder to i64
  %narrow.shifted = ashr i7 %x, 2
  %shifted = sext i7 %narrow.shifted to i64
  store i64 %sum, ptr %out
  %at.product = getelementptr i64, ptr %out, i16 1
  store i64 %product, ptr %at.product
  %at.quotient = getelementptr i64, ptr %out, i16 2
  store i64 %quotient, ptr %at.quotient
  %at.remainder = getelementptr i64, ptr %out, i16 3
  store i64 %remainder, ptr %at.remainder
  %at.shifted = getelementptr i64, ptr %out, i16 4
  store i64 %shifted, ptr %at.shifted
  %less = icmp slt i7 %x, %y
  ret i1 %less
}

define i1 @odd12(ptr %out, i64 %a, i64 %b) {
  %x = trunc i64 %a to i12
  %y = trunc i64 %b to i12
  %narrow.sum = add i12 %x, %y
  %sum = zext i12 %narrow.sum to i64
  %narrow.product = mul i12 %x, %y
  %product = sext i12 %narrow.product to i64
  %narrow.quotient = udiv i12 %x, %y
  %quotient = zext i12 %narrow.quotient to i64
  %narrow.remainder = srem i12 %x, %y
  %remainder = sext i12 %narrow.remainder to i64
  %narrow.shifted = ashr i12 %x, 2
  %shifted = sext i12 %narrow.shifted to i64
  store i64 %sum, ptr %out
  %at.product = getelementptr i64, ptr %out, i16 1
  store i64 %product, ptr %at.product
  %at.quotient = getelementptr i64, ptr %out, i16 2
  store i64 %quotient, ptr %at.quotient
  %at.remainder = getelementptr i64, ptr %out, i16 3
  store i64 %remainder, ptr %at.remainder
  %at.shifted = getelementptr i64, ptr %out, i16 4
  store i64 %shifted, ptr %at.shifted
  %less = icmp slt i12 %x, %y
  ret i1 %less
}

define i1 @odd24(ptr %out, i64 %a, i64 %b) {
  %x = trunc i64 %a to i24
  %y = trunc i64 %b to i24
  %narrow.sum = add i24 %x, %y
  %sum = zext i24 %narrow.sum to i64
  %narrow.product = mul i24 %x, %y
  %product = sext i24 %narrow.product to i64
  %narrow.quotient = udiv i24 %x, %y
  %quotient = zext i24 %narrow.quotient to i64
  %narrow.remainder = srem i24 %x, %y
  %remainder = sext i24 %narrow.remainder to i64
  %narrow.shifted = ashr i24 %x, 2
  %shifted = sext i24 %narrow.shifted to i64
  store i64 %sum, ptr %out
  %at.product = getelementptr i64, ptr %out, i16 1
  store i64 %product, ptr %at.product
  %at.quotient = getelementptr i64, ptr %out, i16 2
  store i64 %quotient, ptr %at.quotient
  %at.remainder = getelementptr i64, ptr %out, i16 3
  store i64 %remainder, ptr %at.remainder
  %at.shifted = getelementptr i64, ptr %out, i16 4
  store i64 %shifted, ptr %at.shifted
  %less = icmp slt i24 %x, %y
  ret i1 %less
}

define i1 @odd33(ptr %out, i64 %a, i64 %b) {
  %x = trunc i64 %a to i33
  %y = trunc i64 %b to i33
  %narrow.sum = add i33 %x, %y
  %sum = zext i33 %narrow.sum to i64
  %narrow.product = mul i33 %x, %y
  %product = sext i33 %narrow.product to i64
  %narrow.quotient = udiv i33 %x, %y
  %quotient = zext i33 %narrow.quotient to i64
  %narrow.remainder = srem i33 %x, %y
  %remainder = sext i33 %narrow.remainder to i64
  %narrow.shifted = ashr i33 %x, 2
  %shifted = sext i33 %narrow.shifted to i64
  store i64 %sum, ptr %out
  %at.product = getelementptr i64, ptr %out, i16 1
  store i64 %product, ptr %at.product
  %at.quotient = getelementptr i64, ptr %out, i16 2
  store i64 %quotient, ptr %at.quotient
  %at.remainder = getelementptr i64, ptr %out, i16 3
  store i64 %remainder, ptr %at.remainder
  %at.shifted = getelementptr i64, ptr %out, i16 4
  store i64 %shifted, ptr %at.shifted
  %less = icmp slt i33 %x, %y
  ret i1 %less
}

define i1 @odd65(ptr %out, i128 %a, i128 %b) {
  %x = trunc i128 %a to i65
  %y = trunc i128 %b to i65
  %narrow.sum = add i65 %x, %y
  %sum = zext i65 %narrow.sum to i128
  %narrow.product = mul i65 %x, %y
  %product = sext i65 %narrow.product to i128
  %narrow.quotient = udiv i65 %x, %y
  %quotient = zext i65 %narrow.quotient to i128
  %narrow.remainder = srem i65 %x, %y
  %remainder = sext i65 %narrow.remainder to i128
  %narrow.shifted = ashr i65 %x, 2
  %shifted = sext i65 %narrow.shifted to i128
  store i128 %sum, ptr %out, align 1
  %at.product = getelementptr i128, ptr %out, i16 1
  store i128 %product, ptr %at.product, align 1
  %at.quotient = getelementptr i128, ptr %out, i16 2
  store i128 %quotient, ptr %at.quotient, align 1
  %at.remainder = getelementptr i128, ptr %out, i16 3
  store i128 %remainder, ptr %at.remainder, align 1
  %at.shifted = getelementptr i128, ptr %out, i16 4
  store i128 %shifted, ptr %at.shifted, align 1
  %less = icmp slt i65 %x, %y
  ret i1 %less
}

define void @wide_product(ptr %out, i128 %a, i128 %b) {
  %x = zext i128 %a to i256
  %y = zext i128 %b to i256
  %product = mul i256 %x, %y
  %top = lshr i256 %product, 128
  %low = trunc i256 %product to i128
  %high = trunc i256 %top to i128
  store i128 %low, ptr %out, align 1
  %at.high = getelementptr i128, ptr %out, i16 1
  store i128 %high, ptr %at.high, align 1
  ret void
}

; The store must leave the fourth byte alone.
define void @increment24(ptr %at) {
  %old = load i24, ptr %at, align 1
  %new = add i24 %old, 1
  store i24 %new, ptr %at, align 1
  ret void
}
