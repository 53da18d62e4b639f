; The overflow flags of uadd, sadd, usub, ssub, umul and smul, stored as bytes. Each function returns the product.

define i8 @overflow8(ptr %out, i8 %a, i8 %b) {
  %pair.uadd = call {i8, i1} @llvm.uadd.with.overflow.i8(i8 %a, i8 %b)
  %flag.uadd = extractvalue {i8, i1} %pair.uadd, 1
  %uadd = zext i1 %flag.uadd to i8
  %pair.sadd = call {i8, i1} @llvm.sadd.with.overflow.i8(i8 %a, i8 %b)
  %flag.sadd = extractvalue {i8, i1} %pair.sadd, 1
  %sadd = zext i1 %flag.sadd to i8
  %pair.usub = call {i8, i1} @llvm.usub.with.overflow.i8(i8 %a, i8 %b)
  %flag.usub = extractvalue {i8, i1} %pair.usub, 1
  %usub = zext i1 %flag.usub to i8
  %pair.ssub = call {i8, i1} @llvm.ssub.with.overflow.i8(i8 %a, i8 %b)
  %flag.ssub = extractvalue {i8, i1} %pair.ssub, 1
  %ssub = zext i1 %flag.ssub to i8
  %pair.umul = call {i8, i1} @llvm.umul.with.overflow.i8(i8 %a, i8 %b)
  %flag.umul = extractvalue {i8, i1} %pair.umul, 1
  %umul = zext i1 %flag.umul to i8
  %pair.smul = call {i8, i1} @llvm.smul.with.overflow.i8(i8 %a, i8 %b)
  %flag.smul = extractvalue {i8, i1} %pair.smul, 1
  %smul = zext i1 %flag.smul to i8
  store i8 %uadd, ptr %out
  %at.sadd = getelementptr i8, ptr %out, i16 1
  store i8 %sadd, ptr %at.sadd
  %at.usub = getelementptr i8, ptr %out, i16 2
  store i8 %usub, ptr %at.usub
  %at.ssub = getelementptr i8, ptr %out, i16 3
  store i8 %ssub, ptr %at.ssub
  %at.umul = getelementptr i8, ptr %out, i16 4
  store i8 %umul, ptr %at.umul
  %at.smul = getelementptr i8, ptr %out, i16 5
  store i8 %smul, ptr %at.smul
  %product = extractvalue {i8, i1} %pair.smul, 0
  ret i8 %product
}

declare {i8, i1} @llvm.uadd.with.overflow.i8(i8, i8)
declare {i8, i1} @llvm.sadd.with.overflow.i8(i8, i8)
declare {i8, i1} @llvm.usub.with.overflow.i8(i8, i8)
declare {i8, i1} @llvm.ssub.with.overflow.i8(i8, i8)
declare {i8, i1} @llvm.umul.with.overflow.i8(i8, i8)
declare {i8, i1} @llvm.smul.with.overflow.i8(i8, i8)

define i16 @overflow16(ptr %out, i16 %a, i16 %b) {
  %pair.uadd = call {i16, i1} @llvm.uadd.with.overflow.i16(i16 %a, i16 %b)
  %flag.uadd = extractvalue {i16, i1} %pair.uadd, 1
  %uadd = zext i1 %flag.uadd to i8
  %pair.sadd = call {i16, i1} @llvm.sadd.with.overflow.i16(i16 %a, i16 %b)
  %flag.sadd = extractvalue {i16, i1} %pair.sadd, 1
  %sadd = zext i1 %flag.sadd to i8
  %pair.usub = call {i16, i1} @llvm.usub.with.overflow.i16(i16 %a, i16 %b)
  %flag.usub = extractvalue {i16, i1} %pair.usub, 1
  %usub = zext i1 %flag.usub to i8
  %pair.ssub = call {i16, i1} @llvm.ssub.with.overflow.i16(i16 %a, i16 %b)
  %flag.ssub = extractvalue {i16, i1} %pair.ssub, 1
  %ssub = zext i1 %flag.ssub to i8
  %pair.umul = call {i16, i1} @llvm.umul.with.overflow.i16(i16 %a, i16 %b)
  %flag.umul = extractvalue {i16, i1} %pair.umul, 1
  %umul = zext i1 %flag.umul to i8
  %pair.smul = call {i16, i1} @llvm.smul.with.overflow.i16(i16 %a, i16 %b)
  %flag.smul = extractvalue {i16, i1} %pair.smul, 1
  %smul = zext i1 %flag.smul to i8
  store i8 %uadd, ptr %out
  %at.sadd = getelementptr i8, ptr %out, i16 1
  store i8 %sadd, ptr %at.sadd
  %at.usub = getelementptr i8, ptr %out, i16 2
  store i8 %usub, ptr %at.usub
  %at.ssub = getelementptr i8, ptr %out, i16 3
  store i8 %ssub, ptr %at.ssub
  %at.umul = getelementptr i8, ptr %out, i16 4
  store i8 %umul, ptr %at.umul
  %at.smul = getelementptr i8, ptr %out, i16 5
  store i8 %smul, ptr %at.smul
  %product = extractvalue {i16, i1} %pair.smul, 0
  ret i16 %product
}

declare {i16, i1} @llvm.uadd.with.overflow.i16(i16, i16)
declare {i16, i1} @llvm.sadd.with.overflow.i16(i16, i16)
declare {i16, i1} @llvm.usub.with.overflow.i16(i16, i16)
declare {i16, i1} @llvm.ssub.with.overflow.i16(i16, i16)
declare {i16, i1} @llvm.umul.with.overflow.i16(i16, i16)
declare {i16, i1} @llvm.smul.with.overflow.i16(i16, i16)

define i32 @overflow32(ptr %out, i32 %a, i32 %b) {
  %pair.uadd = call {i32, i1} @llvm.uadd.with.overflow.i32(i32 %a, i32 %b)
  %flag.uadd = extractvalue {i32, i1} %pair.uadd, 1
  %uadd = zext i1 %flag.uadd to i8
  %pair.sadd = call {i32, i1} @llvm.sadd.with.overflow.i32(i32 %a, i32 %b)
  %flag.sadd = extractvalue {i32, i1} %pair.sadd, 1
  %sadd = zext i1 %flag.sadd to i8
  %pair.usub = call {i32, i1} @llvm.usub.with.overflow.i32(i32 %a, i32 %b)
  %flag.usub = extractvalue {i32, i1} %pair.usub, 1
  %usub = zext i1 %flag.usub to i8
  %pair.ssub = call {i32, i1} @llvm.ssub.with.overflow.i32(i32 %a, i32 %b)
  %flag.ssub = extractvalue {i32, i1} %pair.ssub, 1
  %ssub = zext i1 %flag.ssub to i8
  %pair.umul = call {i32, i1} @llvm.umul.with.overflow.i32(i32 %a, i32 %b)
  %flag.umul = extractvalue {i32, i1} %pair.umul, 1
  %umul = zext i1 %flag.umul to i8
  %pair.smul = call {i32, i1} @llvm.smul.with.overflow.i32(i32 %a, i32 %b)
  %flag.smul = extractvalue {i32, i1} %pair.smul, 1
  %smul = zext i1 %flag.smul to i8
  store i8 %uadd, ptr %out
  %at.sadd = getelementptr i8, ptr %out, i16 1
  store i8 %sadd, ptr %at.sadd
  %at.usub = getelementptr i8, ptr %out, i16 2
  store i8 %usub, ptr %at.usub
  %at.ssub = getelementptr i8, ptr %out, i16 3
  store i8 %ssub, ptr %at.ssub
  %at.umul = getelementptr i8, ptr %out, i16 4
  store i8 %umul, ptr %at.umul
  %at.smul = getelementptr i8, ptr %out, i16 5
  store i8 %smul, ptr %at.smul
  %product = extractvalue {i32, i1} %pair.smul, 0
  ret i32 %product
}

declare {i32, i1} @llvm.uadd.with.overflow.i32(i32, i32)
declare {i32, i1} @llvm.sadd.with.overflow.i32(i32, i32)
declare {i32, i1} @llvm.usub.with.overflow.i32(i32, i32)
declare {i32, i1} @llvm.ssub.with.overflow.i32(i32, i32)
declare {i32, i1} @llvm.umul.with.overflow.i32(i32, i32)
declare {i32, i1} @llvm.smul.with.overflow.i32(i32, i32)

define i64 @overflow64(ptr %out, i64 %a, i64 %b) {
  %pair.uadd = call {i64, i1} @llvm.uadd.with.overflow.i64(i64 %a, i64 %b)
  %flag.uadd = extractvalue {i64, i1} %pair.uadd, 1
  %uadd = zext i1 %flag.uadd to i8
  %pair.sadd = call {i64, i1} @llvm.sadd.with.overflow.i64(i64 %a, i64 %b)
  %flag.sadd = extractvalue {i64, i1} %pair.sadd, 1
  %sadd = zext i1 %flag.sadd to i8
  %pair.usub = call {i64, i1} @llvm.usub.with.overflow.i64(i64 %a, i64 %b)
  %flag.usub = extractvalue {i64, i1} %pair.usub, 1
  %usub = zext i1 %flag.usub to i8
  %pair.ssub = call {i64, i1} @llvm.ssub.with.overflow.i64(i64 %a, i64 %b)
  %flag.ssub = extractvalue {i64, i1} %pair.ssub, 1
  %ssub = zext i1 %flag.ssub to i8
  %pair.umul = call {i64, i1} @llvm.umul.with.overflow.i64(i64 %a, i64 %b)
  %flag.umul = extractvalue {i64, i1} %pair.umul, 1
  %umul = zext i1 %flag.umul to i8
  %pair.smul = call {i64, i1} @llvm.smul.with.overflow.i64(i64 %a, i64 %b)
  %flag.smul = extractvalue {i64, i1} %pair.smul, 1
  %smul = zext i1 %flag.smul to i8
  store i8 %uadd, ptr %out
  %at.sadd = getelementptr i8, ptr %out, i16 1
  store i8 %sadd, ptr %at.sadd
  %at.usub = getelementptr i8, ptr %out, i16 2
  store i8 %usub, ptr %at.usub
  %at.ssub = getelementptr i8, ptr %out, i16 3
  store i8 %ssub, ptr %at.ssub
  %at.umul = getelementptr i8, ptr %out, i16 4
  store i8 %umul, ptr %at.umul
  %at.smul = getelementptr i8, ptr %out, i16 5
  store i8 %smul, ptr %at.smul
  %product = extractvalue {i64, i1} %pair.smul, 0
  ret i64 %product
}

declare {i64, i1} @llvm.uadd.with.overflow.i64(i64, i64)
declare {i64, i1} @llvm.sadd.with.overflow.i64(i64, i64)
declare {i64, i1} @llvm.usub.with.overflow.i64(i64, i64)
declare {i64, i1} @llvm.ssub.with.overflow.i64(i64, i64)
declare {i64, i1} @llvm.umul.with.overflow.i64(i64, i64)
declare {i64, i1} @llvm.smul.with.overflow.i64(i64, i64)
