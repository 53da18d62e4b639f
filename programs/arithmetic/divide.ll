; Quotients and remainders by a variable, which most widths get from a helper.

define void @divide8(ptr %out, i8 %a, i8 %b) {
  %udiv = udiv i8 %a, %b
  %urem = urem i8 %a, %b
  %sdiv = sdiv i8 %a, %b
  %srem = srem i8 %a, %b
  store i8 %udiv, ptr %out
  %at.urem = getelementptr i8, ptr %out, i16 1
  store i8 %urem, ptr %at.urem
  %at.sdiv = getelementptr i8, ptr %out, i16 2
  store i8 %sdiv, ptr %at.sdiv
  %at.srem = getelementptr i8, ptr %out, i16 3
  store i8 %srem, ptr %at.srem
  ret void
}

define void @divide16(ptr %out, i16 %a, i16 %b) {
  %udiv = udiv i16 %a, %b
  %urem = urem i16 %a, %b
  %sdiv = sdiv i16 %a, %b
  %srem = srem i16 %a, %b
  store i16 %udiv, ptr %out
  %at.urem = getelementptr i16, ptr %out, i16 1
  store i16 %urem, ptr %at.urem
  %at.sdiv = getelementptr i16, ptr %out, i16 2
  store i16 %sdiv, ptr %at.sdiv
  %at.srem = getelementptr i16, ptr %out, i16 3
  store i16 %srem, ptr %at.srem
  ret void
}

define void @divide32(ptr %out, i32 %a, i32 %b) {
  %udiv = udiv i32 %a, %b
  %urem = urem i32 %a, %b
  %sdiv = sdiv i32 %a, %b
  %srem = srem i32 %a, %b
  store i32 %udiv, ptr %out
  %at.urem = getelementptr i32, ptr %out, i16 1
  store i32 %urem, ptr %at.urem
  %at.sdiv = getelementptr i32, ptr %out, i16 2
  store i32 %sdiv, ptr %at.sdiv
  %at.srem = getelementptr i32, ptr %out, i16 3
  store i32 %srem, ptr %at.srem
  ret void
}

define void @divide64(ptr %out, i64 %a, i64 %b) {
  %udiv = udiv i64 %a, %b
  %urem = urem i64 %a, %b
  %sdiv = sdiv i64 %a, %b
  %srem = srem i64 %a, %b
  store i64 %udiv, ptr %out
  %at.urem = getelementptr i64, ptr %out, i16 1
  store i64 %urem, ptr %at.urem
  %at.sdiv = getelementptr i64, ptr %out, i16 2
  store i64 %sdiv, ptr %at.sdiv
  %at.srem = getelementptr i64, ptr %out, i16 3
  store i64 %srem, ptr %at.srem
  ret void
}

define void @divide128(ptr %out, i128 %a, i128 %b) {
  %udiv = udiv i128 %a, %b
  %urem = urem i128 %a, %b
  %sdiv = sdiv i128 %a, %b
  %srem = srem i128 %a, %b
  store i128 %udiv, ptr %out, align 1
  %at.urem = getelementptr i128, ptr %out, i16 1
  store i128 %urem, ptr %at.urem, align 1
  %at.sdiv = getelementptr i128, ptr %out, i16 2
  store i128 %sdiv, ptr %at.sdiv, align 1
  %at.srem = getelementptr i128, ptr %out, i16 3
  store i128 %srem, ptr %at.srem, align 1
  ret void
}
