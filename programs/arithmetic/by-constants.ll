; Division, multiplication and shifts by constants, which become other instructions.

define void @constants8(ptr %out, i8 %a) {
  %tenth = udiv i8 %a, 10
  %seventh = udiv i8 %a, 7
  %third = sdiv i8 %a, -3
  %eighth = sdiv i8 %a, 8
  %rest = srem i8 %a, 100
  %times9 = mul i8 %a, 9
  %hash = mul i8 %a, -98
  %nibble = shl i8 %a, 4
  %most = lshr i8 %a, 5
  %half = ashr i8 %a, 5
  store i8 %tenth, ptr %out
  %at.seventh = getelementptr i8, ptr %out, i16 1
  store i8 %seventh, ptr %at.seventh
  %at.third = getelementptr i8, ptr %out, i16 2
  store i8 %third, ptr %at.third
  %at.eighth = getelementptr i8, ptr %out, i16 3
  store i8 %eighth, ptr %at.eighth
  %at.rest = getelementptr i8, ptr %out, i16 4
  store i8 %rest, ptr %at.rest
  %at.times9 = getelementptr i8, ptr %out, i16 5
  store i8 %times9, ptr %at.times9
  %at.hash = getelementptr i8, ptr %out, i16 6
  store i8 %hash, ptr %at.hash
  %at.nibble = getelementptr i8, ptr %out, i16 7
  store i8 %nibble, ptr %at.nibble
  %at.most = getelementptr i8, ptr %out, i16 8
  store i8 %most, ptr %at.most
  %at.half = getelementptr i8, ptr %out, i16 9
  store i8 %half, ptr %at.half
  ret void
}

define void @constants16(ptr %out, i16 %a) {
  %tenth = udiv i16 %a, 10
  %seventh = udiv i16 %a, 7
  %third = sdiv i16 %a, -3
  %eighth = sdiv i16 %a, 8
  %rest = srem i16 %a, 100
  %times9 = mul i16 %a, 9
  %hash = mul i16 %a, -25033
  %nibble = shl i16 %a, 4
  %most = lshr i16 %a, 13
  %half = ashr i16 %a, 9
  store i16 %tenth, ptr %out
  %at.seventh = getelementptr i16, ptr %out, i16 1
  store i16 %seventh, ptr %at.seventh
  %at.third = getelementptr i16, ptr %out, i16 2
  store i16 %third, ptr %at.third
  %at.eighth = getelementptr i16, ptr %out, i16 3
  store i16 %eighth, ptr %at.eighth
  %at.rest = getelementptr i16, ptr %out, i16 4
  store i16 %rest, ptr %at.rest
  %at.times9 = getelementptr i16, ptr %out, i16 5
  store i16 %times9, ptr %at.times9
  %at.hash = getelementptr i16, ptr %out, i16 6
  store i16 %hash, ptr %at.hash
  %at.nibble = getelementptr i16, ptr %out, i16 7
  store i16 %nibble, ptr %at.nibble
  %at.most = getelementptr i16, ptr %out, i16 8
  store i16 %most, ptr %at.most
  %at.half = getelementptr i16, ptr %out, i16 9
  store i16 %half, ptr %at.half
  ret void
}

define void @constants32(ptr %out, i32 %a) {
  %tenth = udiv i32 %a, 10
  %seventh = udiv i32 %a, 7
  %third = sdiv i32 %a, -3
  %eighth = sdiv i32 %a, 8
  %rest = srem i32 %a, 100
  %times9 = mul i32 %a, 9
  %hash = mul i32 %a, -1640531527
  %nibble = shl i32 %a, 4
  %most = lshr i32 %a, 29
  %half = ashr i32 %a, 17
  store i32 %tenth, ptr %out
  %at.seventh = getelementptr i32, ptr %out, i16 1
  store i32 %seventh, ptr %at.seventh
  %at.third = getelementptr i32, ptr %out, i16 2
  store i32 %third, ptr %at.third
  %at.eighth = getelementptr i32, ptr %out, i16 3
  store i32 %eighth, ptr %at.eighth
  %at.rest = getelementptr i32, ptr %out, i16 4
  store i32 %rest, ptr %at.rest
  %at.times9 = getelementptr i32, ptr %out, i16 5
  store i32 %times9, ptr %at.times9
  %at.hash = getelementptr i32, ptr %out, i16 6
  store i32 %hash, ptr %at.hash
  %at.nibble = getelementptr i32, ptr %out, i16 7
  store i32 %nibble, ptr %at.nibble
  %at.most = getelementptr i32, ptr %out, i16 8
  store i32 %most, ptr %at.most
  %at.half = getelementptr i32, ptr %out, i16 9
  store i32 %half, ptr %at.half
  ret void
}

define void @constants64(ptr %out, i64 %a) {
  %tenth = udiv i64 %a, 10
  %seventh = udiv i64 %a, 7
  %third = sdiv i64 %a, -3
  %eighth = sdiv i64 %a, 8
  %rest = srem i64 %a, 100
  %times9 = mul i64 %a, 9
  %hash = mul i64 %a, -7046029254386353131
  %nibble = shl i64 %a, 4
  %most = lshr i64 %a, 61
  %half = ashr i64 %a, 33
  store i64 %tenth, ptr %out
  %at.seventh = getelementptr i64, ptr %out, i16 1
  store i64 %seventh, ptr %at.seventh
  %at.third = getelementptr i64, ptr %out, i16 2
  store i64 %third, ptr %at.third
  %at.eighth = getelementptr i64, ptr %out, i16 3
  store i64 %eighth, ptr %at.eighth
  %at.rest = getelementptr i64, ptr %out, i16 4
  store i64 %rest, ptr %at.rest
  %at.times9 = getelementptr i64, ptr %out, i16 5
  store i64 %times9, ptr %at.times9
  %at.hash = getelementptr i64, ptr %out, i16 6
  store i64 %hash, ptr %at.hash
  %at.nibble = getelementptr i64, ptr %out, i16 7
  store i64 %nibble, ptr %at.nibble
  %at.most = getelementptr i64, ptr %out, i16 8
  store i64 %most, ptr %at.most
  %at.half = getelementptr i64, ptr %out, i16 9
  store i64 %half, ptr %at.half
  ret void
}
