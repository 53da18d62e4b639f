; Shifts and rotations by a variable count.

define void @shift8(ptr %out, i8 %a, i8 %n) {
  %left = shl i8 %a, %n
  %right = lshr i8 %a, %n
  %signed = ashr i8 %a, %n
  %rotl = call i8 @llvm.fshl.i8(i8 %a, i8 %a, i8 %n)
  %rotr = call i8 @llvm.fshr.i8(i8 %a, i8 %a, i8 %n)
  store i8 %left, ptr %out
  %at.right = getelementptr i8, ptr %out, i16 1
  store i8 %right, ptr %at.right
  %at.signed = getelementptr i8, ptr %out, i16 2
  store i8 %signed, ptr %at.signed
  %at.rotl = getelementptr i8, ptr %out, i16 3
  store i8 %rotl, ptr %at.rotl
  %at.rotr = getelementptr i8, ptr %out, i16 4
  store i8 %rotr, ptr %at.rotr
  ret void
}

declare i8 @llvm.fshl.i8(i8, i8, i8)
declare i8 @llvm.fshr.i8(i8, i8, i8)

define void @shift16(ptr %out, i16 %a, i16 %n) {
  %left = shl i16 %a, %n
  %right = lshr i16 %a, %n
  %signed = ashr i16 %a, %n
  %rotl = call i16 @llvm.fshl.i16(i16 %a, i16 %a, i16 %n)
  %rotr = call i16 @llvm.fshr.i16(i16 %a, i16 %a, i16 %n)
  store i16 %left, ptr %out
  %at.right = getelementptr i16, ptr %out, i16 1
  store i16 %right, ptr %at.right
  %at.signed = getelementptr i16, ptr %out, i16 2
  store i16 %signed, ptr %at.signed
  %at.rotl = getelementptr i16, ptr %out, i16 3
  store i16 %rotl, ptr %at.rotl
  %at.rotr = getelementptr i16, ptr %out, i16 4
  store i16 %rotr, ptr %at.rotr
  ret void
}

declare i16 @llvm.fshl.i16(i16, i16, i16)
declare i16 @llvm.fshr.i16(i16, i16, i16)

define void @shift32(ptr %out, i32 %a, i32 %n) {
  %left = shl i32 %a, %n
  %right = lshr i32 %a, %n
  %signed = ashr i32 %a, %n
  %rotl = call i32 @llvm.fshl.i32(i32 %a, i32 %a, i32 %n)
  %rotr = call i32 @llvm.fshr.i32(i32 %a, i32 %a, i32 %n)
  store i32 %left, ptr %out
  %at.right = getelementptr i32, ptr %out, i16 1
  store i32 %right, ptr %at.right
  %at.signed = getelementptr i32, ptr %out, i16 2
  store i32 %signed, ptr %at.signed
  %at.rotl = getelementptr i32, ptr %out, i16 3
  store i32 %rotl, ptr %at.rotl
  %at.rotr = getelementptr i32, ptr %out, i16 4
  store i32 %rotr, ptr %at.rotr
  ret void
}

declare i32 @llvm.fshl.i32(i32, i32, i32)
declare i32 @llvm.fshr.i32(i32, i32, i32)

define void @shift64(ptr %out, i64 %a, i64 %n) {
  %left = shl i64 %a, %n
  %right = lshr i64 %a, %n
  %signed = ashr i64 %a, %n
  %rotl = call i64 @llvm.fshl.i64(i64 %a, i64 %a, i64 %n)
  %rotr = call i64 @llvm.fshr.i64(i64 %a, i64 %a, i64 %n)
  store i64 %left, ptr %out
  %at.right = getelementptr i64, ptr %out, i16 1
  store i64 %right, ptr %at.right
  %at.signed = getelementptr i64, ptr %out, i16 2
  store i64 %signed, ptr %at.signed
  %at.rotl = getelementptr i64, ptr %out, i16 3
  store i64 %rotl, ptr %at.rotl
  %at.rotr = getelementptr i64, ptr %out, i16 4
  store i64 %rotr, ptr %at.rotr
  ret void
}

declare i64 @llvm.fshl.i64(i64, i64, i64)
declare i64 @llvm.fshr.i64(i64, i64, i64)

define void @shift128(ptr %out, i128 %a, i128 %n) {
  %left = shl i128 %a, %n
  %right = lshr i128 %a, %n
  %signed = ashr i128 %a, %n
  %rotl = call i128 @llvm.fshl.i128(i128 %a, i128 %a, i128 %n)
  %rotr = call i128 @llvm.fshr.i128(i128 %a, i128 %a, i128 %n)
  store i128 %left, ptr %out, align 1
  %at.right = getelementptr i128, ptr %out, i16 1
  store i128 %right, ptr %at.right, align 1
  %at.signed = getelementptr i128, ptr %out, i16 2
  store i128 %signed, ptr %at.signed, align 1
  %at.rotl = getelementptr i128, ptr %out, i16 3
  store i128 %rotl, ptr %at.rotl, align 1
  %at.rotr = getelementptr i128, ptr %out, i16 4
  store i128 %rotr, ptr %at.rotr, align 1
  ret void
}

declare i128 @llvm.fshl.i128(i128, i128, i128)
declare i128 @llvm.fshr.i128(i128, i128, i128)
