; Bit counts, reversals and the absolute value.

define void @bits8(ptr %out, i8 %a) {
  %ones = call i8 @llvm.ctpop.i8(i8 %a)
  %leading = call i8 @llvm.ctlz.i8(i8 %a, i1 false)
  %trailing = call i8 @llvm.cttz.i8(i8 %a, i1 false)
  %reversed = call i8 @llvm.bitreverse.i8(i8 %a)
  %abs = call i8 @llvm.abs.i8(i8 %a, i1 false)
  store i8 %ones, ptr %out
  %at.leading = getelementptr i8, ptr %out, i16 1
  store i8 %leading, ptr %at.leading
  %at.trailing = getelementptr i8, ptr %out, i16 2
  store i8 %trailing, ptr %at.trailing
  %at.reversed = getelementptr i8, ptr %out, i16 3
  store i8 %reversed, ptr %at.reversed
  %at.abs = getelementptr i8, ptr %out, i16 4
  store i8 %abs, ptr %at.abs
  ret void
}

declare i8 @llvm.ctpop.i8(i8)
declare i8 @llvm.ctlz.i8(i8, i1)
declare i8 @llvm.cttz.i8(i8, i1)
declare i8 @llvm.bitreverse.i8(i8)
declare i8 @llvm.abs.i8(i8, i1)

define void @bits16(ptr %out, i16 %a) {
  %ones = call i16 @llvm.ctpop.i16(i16 %a)
  %leading = call i16 @llvm.ctlz.i16(i16 %a, i1 false)
  %trailing = call i16 @llvm.cttz.i16(i16 %a, i1 false)
  %reversed = call i16 @llvm.bitreverse.i16(i16 %a)
  %abs = call i16 @llvm.abs.i16(i16 %a, i1 false)
  %swapped = call i16 @llvm.bswap.i16(i16 %a)
  store i16 %ones, ptr %out
  %at.leading = getelementptr i16, ptr %out, i16 1
  store i16 %leading, ptr %at.leading
  %at.trailing = getelementptr i16, ptr %out, i16 2
  store i16 %trailing, ptr %at.trailing
  %at.reversed = getelementptr i16, ptr %out, i16 3
  store i16 %reversed, ptr %at.reversed
  %at.abs = getelementptr i16, ptr %out, i16 4
  store i16 %abs, ptr %at.abs
  %at.swapped = getelementptr i16, ptr %out, i16 5
  store i16 %swapped, ptr %at.swapped
  ret void
}

declare i16 @llvm.ctpop.i16(i16)
declare i16 @llvm.ctlz.i16(i16, i1)
declare i16 @llvm.cttz.i16(i16, i1)
declare i16 @llvm.bitreverse.i16(i16)
declare i16 @llvm.abs.i16(i16, i1)
declare i16 @llvm.bswap.i16(i16)

define void @bits32(ptr %out, i32 %a) {
  %ones = call i32 @llvm.ctpop.i32(i32 %a)
  %leading = call i32 @llvm.ctlz.i32(i32 %a, i1 false)
  %trailing = call i32 @llvm.cttz.i32(i32 %a, i1 false)
  %reversed = call i32 @llvm.bitreverse.i32(i32 %a)
  %abs = call i32 @llvm.abs.i32(i32 %a, i1 false)
  %swapped = call i32 @llvm.bswap.i32(i32 %a)
  store i32 %ones, ptr %out
  %at.leading = getelementptr i32, ptr %out, i16 1
  store i32 %leading, ptr %at.leading
  %at.trailing = getelementptr i32, ptr %out, i16 2
  store i32 %trailing, ptr %at.trailing
  %at.reversed = getelementptr i32, ptr %out, i16 3
  store i32 %reversed, ptr %at.reversed
  %at.abs = getelementptr i32, ptr %out, i16 4
  store i32 %abs, ptr %at.abs
  %at.swapped = getelementptr i32, ptr %out, i16 5
  store i32 %swapped, ptr %at.swapped
  ret void
}

declare i32 @llvm.ctpop.i32(i32)
declare i32 @llvm.ctlz.i32(i32, i1)
declare i32 @llvm.cttz.i32(i32, i1)
declare i32 @llvm.bitreverse.i32(i32)
declare i32 @llvm.abs.i32(i32, i1)
declare i32 @llvm.bswap.i32(i32)

define void @bits64(ptr %out, i64 %a) {
  %ones = call i64 @llvm.ctpop.i64(i64 %a)
  %leading = call i64 @llvm.ctlz.i64(i64 %a, i1 false)
  %trailing = call i64 @llvm.cttz.i64(i64 %a, i1 false)
  %reversed = call i64 @llvm.bitreverse.i64(i64 %a)
  %abs = call i64 @llvm.abs.i64(i64 %a, i1 false)
  %swapped = call i64 @llvm.bswap.i64(i64 %a)
  store i64 %ones, ptr %out
  %at.leading = getelementptr i64, ptr %out, i16 1
  store i64 %leading, ptr %at.leading
  %at.trailing = getelementptr i64, ptr %out, i16 2
  store i64 %trailing, ptr %at.trailing
  %at.reversed = getelementptr i64, ptr %out, i16 3
  store i64 %reversed, ptr %at.reversed
  %at.abs = getelementptr i64, ptr %out, i16 4
  store i64 %abs, ptr %at.abs
  %at.swapped = getelementptr i64, ptr %out, i16 5
  store i64 %swapped, ptr %at.swapped
  ret void
}

declare i64 @llvm.ctpop.i64(i64)
declare i64 @llvm.ctlz.i64(i64, i1)
declare i64 @llvm.cttz.i64(i64, i1)
declare i64 @llvm.bitreverse.i64(i64)
declare i64 @llvm.abs.i64(i64, i1)
declare i64 @llvm.bswap.i64(i64)

define void @bits128(ptr %out, i128 %a) {
  %ones = call i128 @llvm.ctpop.i128(i128 %a)
  %leading = call i128 @llvm.ctlz.i128(i128 %a, i1 false)
  %trailing = call i128 @llvm.cttz.i128(i128 %a, i1 false)
  %reversed = call i128 @llvm.bitreverse.i128(i128 %a)
  %abs = call i128 @llvm.abs.i128(i128 %a, i1 false)
  %swapped = call i128 @llvm.bswap.i128(i128 %a)
  store i128 %ones, ptr %out, align 1
  %at.leading = getelementptr i128, ptr %out, i16 1
  store i128 %leading, ptr %at.leading, align 1
  %at.trailing = getelementptr i128, ptr %out, i16 2
  store i128 %trailing, ptr %at.trailing, align 1
  %at.reversed = getelementptr i128, ptr %out, i16 3
  store i128 %reversed, ptr %at.reversed, align 1
  %at.abs = getelementptr i128, ptr %out, i16 4
  store i128 %abs, ptr %at.abs, align 1
  %at.swapped = getelementptr i128, ptr %out, i16 5
  store i128 %swapped, ptr %at.swapped, align 1
  ret void
}

declare i128 @llvm.ctpop.i128(i128)
declare i128 @llvm.ctlz.i128(i128, i1)
declare i128 @llvm.cttz.i128(i128, i1)
declare i128 @llvm.bitreverse.i128(i128)
declare i128 @llvm.abs.i128(i128, i1)
declare i128 @llvm.bswap.i128(i128)
