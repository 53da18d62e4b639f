; Sums, products and bitwise operations at each width. Each function stores its results in order.

define void @basic8(ptr %out, i8 %a, i8 %b) {
  %add = add i8 %a, %b
  %sub = sub i8 %a, %b
  %mul = mul i8 %a, %b
  %and = and i8 %a, %b
  %or = or i8 %a, %b
  %xor = xor i8 %a, %b
  store i8 %add, ptr %out
  %at.sub = getelementptr i8, ptr %out, i16 1
  store i8 %sub, ptr %at.sub
  %at.mul = getelementptr i8, ptr %out, i16 2
  store i8 %mul, ptr %at.mul
  %at.and = getelementptr i8, ptr %out, i16 3
  store i8 %and, ptr %at.and
  %at.or = getelementptr i8, ptr %out, i16 4
  store i8 %or, ptr %at.or
  %at.xor = getelementptr i8, ptr %out, i16 5
  store i8 %xor, ptr %at.xor
  ret void
}

define void @basic16(ptr %out, i16 %a, i16 %b) {
  %add = add i16 %a, %b
  %sub = sub i16 %a, %b
  %mul = mul i16 %a, %b
  %and = and i16 %a, %b
  %or = or i16 %a, %b
  %xor = xor i16 %a, %b
  store i16 %add, ptr %out
  %at.sub = getelementptr i16, ptr %out, i16 1
  store i16 %sub, ptr %at.sub
  %at.mul = getelementptr i16, ptr %out, i16 2
  store i16 %mul, ptr %at.mul
  %at.and = getelementptr i16, ptr %out, i16 3
  store i16 %and, ptr %at.and
  %at.or = getelementptr i16, ptr %out, i16 4
  store i16 %or, ptr %at.or
  %at.xor = getelementptr i16, ptr %out, i16 5
  store i16 %xor, ptr %at.xor
  ret void
}

define void @basic32(ptr %out, i32 %a, i32 %b) {
  %add = add i32 %a, %b
  %sub = sub i32 %a, %b
  %mul = mul i32 %a, %b
  %and = and i32 %a, %b
  %or = or i32 %a, %b
  %xor = xor i32 %a, %b
  store i32 %add, ptr %out
  %at.sub = getelementptr i32, ptr %out, i16 1
  store i32 %sub, ptr %at.sub
  %at.mul = getelementptr i32, ptr %out, i16 2
  store i32 %mul, ptr %at.mul
  %at.and = getelementptr i32, ptr %out, i16 3
  store i32 %and, ptr %at.and
  %at.or = getelementptr i32, ptr %out, i16 4
  store i32 %or, ptr %at.or
  %at.xor = getelementptr i32, ptr %out, i16 5
  store i32 %xor, ptr %at.xor
  ret void
}

define void @basic64(ptr %out, i64 %a, i64 %b) {
  %add = add i64 %a, %b
  %sub = sub i64 %a, %b
  %mul = mul i64 %a, %b
  %and = and i64 %a, %b
  %or = or i64 %a, %b
  %xor = xor i64 %a, %b
  store i64 %add, ptr %out
  %at.sub = getelementptr i64, ptr %out, i16 1
  store i64 %sub, ptr %at.sub
  %at.mul = getelementptr i64, ptr %out, i16 2
  store i64 %mul, ptr %at.mul
  %at.and = getelementptr i64, ptr %out, i16 3
  store i64 %and, ptr %at.and
  %at.or = getelementptr i64, ptr %out, i16 4
  store i64 %or, ptr %at.or
  %at.xor = getelementptr i64, ptr %out, i16 5
  store i64 %xor, ptr %at.xor
  ret void
}

define void @basic128(ptr %out, i128 %a, i128 %b) {
  %add = add i128 %a, %b
  %sub = sub i128 %a, %b
  %mul = mul i128 %a, %b
  %and = and i128 %a, %b
  %or = or i128 %a, %b
  %xor = xor i128 %a, %b
  store i128 %add, ptr %out, align 1
  %at.sub = getelementptr i128, ptr %out, i16 1
  store i128 %sub, ptr %at.sub, align 1
  %at.mul = getelementptr i128, ptr %out, i16 2
  store i128 %mul, ptr %at.mul, align 1
  %at.and = getelementptr i128, ptr %out, i16 3
  store i128 %and, ptr %at.and, align 1
  %at.or = getelementptr i128, ptr %out, i16 4
  store i128 %or, ptr %at.or, align 1
  %at.xor = getelementptr i128, ptr %out, i16 5
  store i128 %xor, ptr %at.xor, align 1
  ret void
}
