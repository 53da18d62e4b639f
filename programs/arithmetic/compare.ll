; All ten predicates, stored as bytes: eq, ne, ult, ule, ugt, uge, slt, sle, sgt, sge.

define void @compare8(ptr %out, i8 %a, i8 %b) {
  %is.eq = icmp eq i8 %a, %b
  %eq = zext i1 %is.eq to i8
  %is.ne = icmp ne i8 %a, %b
  %ne = zext i1 %is.ne to i8
  %is.ult = icmp ult i8 %a, %b
  %ult = zext i1 %is.ult to i8
  %is.ule = icmp ule i8 %a, %b
  %ule = zext i1 %is.ule to i8
  %is.ugt = icmp ugt i8 %a, %b
  %ugt = zext i1 %is.ugt to i8
  %is.uge = icmp uge i8 %a, %b
  %uge = zext i1 %is.uge to i8
  %is.slt = icmp slt i8 %a, %b
  %slt = zext i1 %is.slt to i8
  %is.sle = icmp sle i8 %a, %b
  %sle = zext i1 %is.sle to i8
  %is.sgt = icmp sgt i8 %a, %b
  %sgt = zext i1 %is.sgt to i8
  %is.sge = icmp sge i8 %a, %b
  %sge = zext i1 %is.sge to i8
  store i8 %eq, ptr %out
  %at.ne = getelementptr i8, ptr %out, i16 1
  store i8 %ne, ptr %at.ne
  %at.ult = getelementptr i8, ptr %out, i16 2
  store i8 %ult, ptr %at.ult
  %at.ule = getelementptr i8, ptr %out, i16 3
  store i8 %ule, ptr %at.ule
  %at.ugt = getelementptr i8, ptr %out, i16 4
  store i8 %ugt, ptr %at.ugt
  %at.uge = getelementptr i8, ptr %out, i16 5
  store i8 %uge, ptr %at.uge
  %at.slt = getelementptr i8, ptr %out, i16 6
  store i8 %slt, ptr %at.slt
  %at.sle = getelementptr i8, ptr %out, i16 7
  store i8 %sle, ptr %at.sle
  %at.sgt = getelementptr i8, ptr %out, i16 8
  store i8 %sgt, ptr %at.sgt
  %at.sge = getelementptr i8, ptr %out, i16 9
  store i8 %sge, ptr %at.sge
  ret void
}

define void @compare16(ptr %out, i16 %a, i16 %b) {
  %is.eq = icmp eq i16 %a, %b
  %eq = zext i1 %is.eq to i8
  %is.ne = icmp ne i16 %a, %b
  %ne = zext i1 %is.ne to i8
  %is.ult = icmp ult i16 %a, %b
  %ult = zext i1 %is.ult to i8
  %is.ule = icmp ule i16 %a, %b
  %ule = zext i1 %is.ule to i8
  %is.ugt = icmp ugt i16 %a, %b
  %ugt = zext i1 %is.ugt to i8
  %is.uge = icmp uge i16 %a, %b
  %uge = zext i1 %is.uge to i8
  %is.slt = icmp slt i16 %a, %b
  %slt = zext i1 %is.slt to i8
  %is.sle = icmp sle i16 %a, %b
  %sle = zext i1 %is.sle to i8
  %is.sgt = icmp sgt i16 %a, %b
  %sgt = zext i1 %is.sgt to i8
  %is.sge = icmp sge i16 %a, %b
  %sge = zext i1 %is.sge to i8
  store i8 %eq, ptr %out
  %at.ne = getelementptr i8, ptr %out, i16 1
  store i8 %ne, ptr %at.ne
  %at.ult = getelementptr i8, ptr %out, i16 2
  store i8 %ult, ptr %at.ult
  %at.ule = getelementptr i8, ptr %out, i16 3
  store i8 %ule, ptr %at.ule
  %at.ugt = getelementptr i8, ptr %out, i16 4
  store i8 %ugt, ptr %at.ugt
  %at.uge = getelementptr i8, ptr %out, i16 5
  store i8 %uge, ptr %at.uge
  %at.slt = getelementptr i8, ptr %out, i16 6
  store i8 %slt, ptr %at.slt
  %at.sle = getelementptr i8, ptr %out, i16 7
  store i8 %sle, ptr %at.sle
  %at.sgt = getelementptr i8, ptr %out, i16 8
  store i8 %sgt, ptr %at.sgt
  %at.sge = getelementptr i8, ptr %out, i16 9
  store i8 %sge, ptr %at.sge
  ret void
}

define void @compare32(ptr %out, i32 %a, i32 %b) {
  %is.eq = icmp eq i32 %a, %b
  %eq = zext i1 %is.eq to i8
  %is.ne = icmp ne i32 %a, %b
  %ne = zext i1 %is.ne to i8
  %is.ult = icmp ult i32 %a, %b
  %ult = zext i1 %is.ult to i8
  %is.ule = icmp ule i32 %a, %b
  %ule = zext i1 %is.ule to i8
  %is.ugt = icmp ugt i32 %a, %b
  %ugt = zext i1 %is.ugt to i8
  %is.uge = icmp uge i32 %a, %b
  %uge = zext i1 %is.uge to i8
  %is.slt = icmp slt i32 %a, %b
  %slt = zext i1 %is.slt to i8
  %is.sle = icmp sle i32 %a, %b
  %sle = zext i1 %is.sle to i8
  %is.sgt = icmp sgt i32 %a, %b
  %sgt = zext i1 %is.sgt to i8
  %is.sge = icmp sge i32 %a, %b
  %sge = zext i1 %is.sge to i8
  store i8 %eq, ptr %out
  %at.ne = getelementptr i8, ptr %out, i16 1
  store i8 %ne, ptr %at.ne
  %at.ult = getelementptr i8, ptr %out, i16 2
  store i8 %ult, ptr %at.ult
  %at.ule = getelementptr i8, ptr %out, i16 3
  store i8 %ule, ptr %at.ule
  %at.ugt = getelementptr i8, ptr %out, i16 4
  store i8 %ugt, ptr %at.ugt
  %at.uge = getelementptr i8, ptr %out, i16 5
  store i8 %uge, ptr %at.uge
  %at.slt = getelementptr i8, ptr %out, i16 6
  store i8 %slt, ptr %at.slt
  %at.sle = getelementptr i8, ptr %out, i16 7
  store i8 %sle, ptr %at.sle
  %at.sgt = getelementptr i8, ptr %out, i16 8
  store i8 %sgt, ptr %at.sgt
  %at.sge = getelementptr i8, ptr %out, i16 9
  store i8 %sge, ptr %at.sge
  ret void
}

define void @compare64(ptr %out, i64 %a, i64 %b) {
  %is.eq = icmp eq i64 %a, %b
  %eq = zext i1 %is.eq to i8
  %is.ne = icmp ne i64 %a, %b
  %ne = zext i1 %is.ne to i8
  %is.ult = icmp ult i64 %a, %b
  %ult = zext i1 %is.ult to i8
  %is.ule = icmp ule i64 %a, %b
  %ule = zext i1 %is.ule to i8
  %is.ugt = icmp ugt i64 %a, %b
  %ugt = zext i1 %is.ugt to i8
  %is.uge = icmp uge i64 %a, %b
  %uge = zext i1 %is.uge to i8
  %is.slt = icmp slt i64 %a, %b
  %slt = zext i1 %is.slt to i8
  %is.sle = icmp sle i64 %a, %b
  %sle = zext i1 %is.sle to i8
  %is.sgt = icmp sgt i64 %a, %b
  %sgt = zext i1 %is.sgt to i8
  %is.sge = icmp sge i64 %a, %b
  %sge = zext i1 %is.sge to i8
  store i8 %eq, ptr %out
  %at.ne = getelementptr i8, ptr %out, i16 1
  store i8 %ne, ptr %at.ne
  %at.ult = getelementptr i8, ptr %out, i16 2
  store i8 %ult, ptr %at.ult
  %at.ule = getelementptr i8, ptr %out, i16 3
  store i8 %ule, ptr %at.ule
  %at.ugt = getelementptr i8, ptr %out, i16 4
  store i8 %ugt, ptr %at.ugt
  %at.uge = getelementptr i8, ptr %out, i16 5
  store i8 %uge, ptr %at.uge
  %at.slt = getelementptr i8, ptr %out, i16 6
  store i8 %slt, ptr %at.slt
  %at.sle = getelementptr i8, ptr %out, i16 7
  store i8 %sle, ptr %at.sle
  %at.sgt = getelementptr i8, ptr %out, i16 8
  store i8 %sgt, ptr %at.sgt
  %at.sge = getelementptr i8, ptr %out, i16 9
  store i8 %sge, ptr %at.sge
  ret void
}

define void @compare128(ptr %out, i128 %a, i128 %b) {
  %is.eq = icmp eq i128 %a, %b
  %eq = zext i1 %is.eq to i8
  %is.ne = icmp ne i128 %a, %b
  %ne = zext i1 %is.ne to i8
  %is.ult = icmp ult i128 %a, %b
  %ult = zext i1 %is.ult to i8
  %is.ule = icmp ule i128 %a, %b
  %ule = zext i1 %is.ule to i8
  %is.ugt = icmp ugt i128 %a, %b
  %ugt = zext i1 %is.ugt to i8
  %is.uge = icmp uge i128 %a, %b
  %uge = zext i1 %is.uge to i8
  %is.slt = icmp slt i128 %a, %b
  %slt = zext i1 %is.slt to i8
  %is.sle = icmp sle i128 %a, %b
  %sle = zext i1 %is.sle to i8
  %is.sgt = icmp sgt i128 %a, %b
  %sgt = zext i1 %is.sgt to i8
  %is.sge = icmp sge i128 %a, %b
  %sge = zext i1 %is.sge to i8
  store i8 %eq, ptr %out
  %at.ne = getelementptr i8, ptr %out, i16 1
  store i8 %ne, ptr %at.ne
  %at.ult = getelementptr i8, ptr %out, i16 2
  store i8 %ult, ptr %at.ult
  %at.ule = getelementptr i8, ptr %out, i16 3
  store i8 %ule, ptr %at.ule
  %at.ugt = getelementptr i8, ptr %out, i16 4
  store i8 %ugt, ptr %at.ugt
  %at.uge = getelementptr i8, ptr %out, i16 5
  store i8 %uge, ptr %at.uge
  %at.slt = getelementptr i8, ptr %out, i16 6
  store i8 %slt, ptr %at.slt
  %at.sle = getelementptr i8, ptr %out, i16 7
  store i8 %sle, ptr %at.sle
  %at.sgt = getelementptr i8, ptr %out, i16 8
  store i8 %sgt, ptr %at.sgt
  %at.sge = getelementptr i8, ptr %out, i16 9
  store i8 %sge, ptr %at.sge
  ret void
}
