; Saturating sums and differences, minima and maxima.

define void @saturate8(ptr %out, i8 %a, i8 %b) {
  %uadd = call i8 @llvm.uadd.sat.i8(i8 %a, i8 %b)
  %usub = call i8 @llvm.usub.sat.i8(i8 %a, i8 %b)
  %sadd = call i8 @llvm.sadd.sat.i8(i8 %a, i8 %b)
  %ssub = call i8 @llvm.ssub.sat.i8(i8 %a, i8 %b)
  %umin = call i8 @llvm.umin.i8(i8 %a, i8 %b)
  %umax = call i8 @llvm.umax.i8(i8 %a, i8 %b)
  %smin = call i8 @llvm.smin.i8(i8 %a, i8 %b)
  %smax = call i8 @llvm.smax.i8(i8 %a, i8 %b)
  store i8 %uadd, ptr %out
  %at.usub = getelementptr i8, ptr %out, i16 1
  store i8 %usub, ptr %at.usub
  %at.sadd = getelementptr i8, ptr %out, i16 2
  store i8 %sadd, ptr %at.sadd
  %at.ssub = getelementptr i8, ptr %out, i16 3
  store i8 %ssub, ptr %at.ssub
  %at.umin = getelementptr i8, ptr %out, i16 4
  store i8 %umin, ptr %at.umin
  %at.umax = getelementptr i8, ptr %out, i16 5
  store i8 %umax, ptr %at.umax
  %at.smin = getelementptr i8, ptr %out, i16 6
  store i8 %smin, ptr %at.smin
  %at.smax = getelementptr i8, ptr %out, i16 7
  store i8 %smax, ptr %at.smax
  ret void
}

declare i8 @llvm.uadd.sat.i8(i8, i8)
declare i8 @llvm.usub.sat.i8(i8, i8)
declare i8 @llvm.sadd.sat.i8(i8, i8)
declare i8 @llvm.ssub.sat.i8(i8, i8)
declare i8 @llvm.umin.i8(i8, i8)
declare i8 @llvm.umax.i8(i8, i8)
declare i8 @llvm.smin.i8(i8, i8)
declare i8 @llvm.smax.i8(i8, i8)

define void @saturate32(ptr %out, i32 %a, i32 %b) {
  %uadd = call i32 @llvm.uadd.sat.i32(i32 %a, i32 %b)
  %usub = call i32 @llvm.usub.sat.i32(i32 %a, i32 %b)
  %sadd = call i32 @llvm.sadd.sat.i32(i32 %a, i32 %b)
  %ssub = call i32 @llvm.ssub.sat.i32(i32 %a, i32 %b)
  %umin = call i32 @llvm.umin.i32(i32 %a, i32 %b)
  %umax = call i32 @llvm.umax.i32(i32 %a, i32 %b)
  %smin = call i32 @llvm.smin.i32(i32 %a, i32 %b)
  %smax = call i32 @llvm.smax.i32(i32 %a, i32 %b)
  store i32 %uadd, ptr %out
  %at.usub = getelementptr i32, ptr %out, i16 1
  store i32 %usub, ptr %at.usub
  %at.sadd = getelementptr i32, ptr %out, i16 2
  store i32 %sadd, ptr %at.sadd
  %at.ssub = getelementptr i32, ptr %out, i16 3
  store i32 %ssub, ptr %at.ssub
  %at.umin = getelementptr i32, ptr %out, i16 4
  store i32 %umin, ptr %at.umin
  %at.umax = getelementptr i32, ptr %out, i16 5
  store i32 %umax, ptr %at.umax
  %at.smin = getelementptr i32, ptr %out, i16 6
  store i32 %smin, ptr %at.smin
  %at.smax = getelementptr i32, ptr %out, i16 7
  store i32 %smax, ptr %at.smax
  ret void
}

declare i32 @llvm.uadd.sat.i32(i32, i32)
declare i32 @llvm.usub.sat.i32(i32, i32)
declare i32 @llvm.sadd.sat.i32(i32, i32)
declare i32 @llvm.ssub.sat.i32(i32, i32)
declare i32 @llvm.umin.i32(i32, i32)
declare i32 @llvm.umax.i32(i32, i32)
declare i32 @llvm.smin.i32(i32, i32)
declare i32 @llvm.smax.i32(i32, i32)

define void @saturate64(ptr %out, i64 %a, i64 %b) {
  %uadd = call i64 @llvm.uadd.sat.i64(i64 %a, i64 %b)
  %usub = call i64 @llvm.usub.sat.i64(i64 %a, i64 %b)
  %sadd = call i64 @llvm.sadd.sat.i64(i64 %a, i64 %b)
  %ssub = call i64 @llvm.ssub.sat.i64(i64 %a, i64 %b)
  %umin = call i64 @llvm.umin.i64(i64 %a, i64 %b)
  %umax = call i64 @llvm.umax.i64(i64 %a, i64 %b)
  %smin = call i64 @llvm.smin.i64(i64 %a, i64 %b)
  %smax = call i64 @llvm.smax.i64(i64 %a, i64 %b)
  store i64 %uadd, ptr %out
  %at.usub = getelementptr i64, ptr %out, i16 1
  store i64 %usub, ptr %at.usub
  %at.sadd = getelementptr i64, ptr %out, i16 2
  store i64 %sadd, ptr %at.sadd
  %at.ssub = getelementptr i64, ptr %out, i16 3
  store i64 %ssub, ptr %at.ssub
  %at.umin = getelementptr i64, ptr %out, i16 4
  store i64 %umin, ptr %at.umin
  %at.umax = getelementptr i64, ptr %out, i16 5
  store i64 %umax, ptr %at.umax
  %at.smin = getelementptr i64, ptr %out, i16 6
  store i64 %smin, ptr %at.smin
  %at.smax = getelementptr i64, ptr %out, i16 7
  store i64 %smax, ptr %at.smax
  ret void
}

declare i64 @llvm.uadd.sat.i64(i64, i64)
declare i64 @llvm.usub.sat.i64(i64, i64)
declare i64 @llvm.sadd.sat.i64(i64, i64)
declare i64 @llvm.ssub.sat.i64(i64, i64)
declare i64 @llvm.umin.i64(i64, i64)
declare i64 @llvm.umax.i64(i64, i64)
declare i64 @llvm.smin.i64(i64, i64)
declare i64 @llvm.smax.i64(i64, i64)
