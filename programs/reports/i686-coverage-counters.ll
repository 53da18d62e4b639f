; Code built for coverage: 64-bit counters at fixed addresses are stepped between calls whose three-byte results come
; back in AL, DL and CL. That is three of the four registers that have a low byte.

target triple = "i686-unknown-linux-gnu"

declare [3 x i8] @blend(ptr, double)

; Lifts two pixels to a floor, blends each, and stores the six result bytes.
define void @shade(ptr noalias sret([6 x i8]) %shaded, ptr %floor, ptr %pixels, double %weight) #0 {
  %colour0 = alloca [3 x i8]
  %colour1 = alloca [3 x i8]
  %from.floor0 = getelementptr i8, ptr %floor, i16 0
  %floor0 = load i8, ptr %from.floor0
  %from.floor1 = getelementptr i8, ptr %floor, i16 1
  %floor1 = load i8, ptr %from.floor1
  %from.floor2 = getelementptr i8, ptr %floor, i16 2
  %floor2 = load i8, ptr %from.floor2
  %from0.0 = getelementptr i8, ptr %pixels, i32 0
  %byte0.0 = load i8, ptr %from0.0
  %dark0.0 = icmp ult i8 %byte0.0, %floor0
  %lifted0.0 = select i1 %dark0.0, i8 %floor0, i8 %byte0.0
  %from0.1 = getelementptr i8, ptr %pixels, i32 1
  %byte0.1 = load i8, ptr %from0.1
  %dark0.1 = icmp ult i8 %byte0.1, %floor1
  %lifted0.1 = select i1 %dark0.1, i8 %floor1, i8 %byte0.1
  %from0.2 = getelementptr i8, ptr %pixels, i32 2
  %byte0.2 = load i8, ptr %from0.2
  %dark0.2 = icmp ult i8 %byte0.2, %floor2
  %lifted0.2 = select i1 %dark0.2, i8 %floor2, i8 %byte0.2
  %old0 = load volatile i64, ptr inttoptr (i32 541065216 to ptr), align 8
  %new0 = add i64 %old0, 1
  store volatile i64 %new0, ptr inttoptr (i32 541065216 to ptr), align 8
  %to0.0 = getelementptr i8, ptr %colour0, i32 0
  store i8 %lifted0.0, ptr %to0.0
  %to0.1 = getelementptr i8, ptr %colour0, i32 1
  store i8 %lifted0.1, ptr %to0.1
  %to0.2 = getelementptr i8, ptr %colour0, i32 2
  store i8 %lifted0.2, ptr %to0.2
  %old1 = load volatile i64, ptr inttoptr (i32 541065224 to ptr), align 8
  %new1 = add i64 %old1, 1
  store volatile i64 %new1, ptr inttoptr (i32 541065224 to ptr), align 8
  %result0 = call [3 x i8] @blend(ptr %colour0, double %weight)
  %out0.0 = extractvalue [3 x i8] %result0, 0
  %out0.1 = extractvalue [3 x i8] %result0, 1
  %out0.2 = extractvalue [3 x i8] %result0, 2
  %old2 = load volatile i64, ptr inttoptr (i32 541065232 to ptr), align 8
  %new2 = add i64 %old2, 1
  store volatile i64 %new2, ptr inttoptr (i32 541065232 to ptr), align 8
  %old3 = load volatile i64, ptr inttoptr (i32 541065240 to ptr), align 8
  %new3 = add i64 %old3, 1
  store volatile i64 %new3, ptr inttoptr (i32 541065240 to ptr), align 8
  %from1.0 = getelementptr i8, ptr %pixels, i32 3
  %byte1.0 = load i8, ptr %from1.0
  %dark1.0 = icmp ult i8 %byte1.0, %floor0
  %lifted1.0 = select i1 %dark1.0, i8 %floor0, i8 %byte1.0
  %from1.1 = getelementptr i8, ptr %pixels, i32 4
  %byte1.1 = load i8, ptr %from1.1
  %dark1.1 = icmp ult i8 %byte1.1, %floor1
  %lifted1.1 = select i1 %dark1.1, i8 %floor1, i8 %byte1.1
  %from1.2 = getelementptr i8, ptr %pixels, i32 5
  %byte1.2 = load i8, ptr %from1.2
  %dark1.2 = icmp ult i8 %byte1.2, %floor2
  %lifted1.2 = select i1 %dark1.2, i8 %floor2, i8 %byte1.2
  %old4 = load volatile i64, ptr inttoptr (i32 541065248 to ptr), align 8
  %new4 = add i64 %old4, 1
  store volatile i64 %new4, ptr inttoptr (i32 541065248 to ptr), align 8
  %to1.0 = getelementptr i8, ptr %colour1, i32 0
  store i8 %lifted1.0, ptr %to1.0
  %to1.1 = getelementptr i8, ptr %colour1, i32 1
  store i8 %lifted1.1, ptr %to1.1
  %to1.2 = getelementptr i8, ptr %colour1, i32 2
  store i8 %lifted1.2, ptr %to1.2
  %old5 = load volatile i64, ptr inttoptr (i32 541065256 to ptr), align 8
  %new5 = add i64 %old5, 1
  store volatile i64 %new5, ptr inttoptr (i32 541065256 to ptr), align 8
  %result1 = call [3 x i8] @blend(ptr %colour1, double %weight)
  %out1.0 = extractvalue [3 x i8] %result1, 0
  %out1.1 = extractvalue [3 x i8] %result1, 1
  %out1.2 = extractvalue [3 x i8] %result1, 2
  %old6 = load volatile i64, ptr inttoptr (i32 541065264 to ptr), align 8
  %new6 = add i64 %old6, 1
  store volatile i64 %new6, ptr inttoptr (i32 541065264 to ptr), align 8
  %old7 = load volatile i64, ptr inttoptr (i32 541065272 to ptr), align 8
  %new7 = add i64 %old7, 1
  store volatile i64 %new7, ptr inttoptr (i32 541065272 to ptr), align 8
  %old8 = load volatile i64, ptr inttoptr (i32 541065280 to ptr), align 8
  %new8 = add i64 %old8, 1
  store volatile i64 %new8, ptr inttoptr (i32 541065280 to ptr), align 8
  store i8 %out0.0, ptr %shaded
  %at.out0.1 = getelementptr i8, ptr %shaded, i16 1
  store i8 %out0.1, ptr %at.out0.1
  %at.out0.2 = getelementptr i8, ptr %shaded, i16 2
  store i8 %out0.2, ptr %at.out0.2
  %at.out1.0 = getelementptr i8, ptr %shaded, i16 3
  store i8 %out1.0, ptr %at.out1.0
  %at.out1.1 = getelementptr i8, ptr %shaded, i16 4
  store i8 %out1.1, ptr %at.out1.1
  %at.out1.2 = getelementptr i8, ptr %shaded, i16 5
  store i8 %out1.2, ptr %at.out1.2
  ret void
}

attributes #0 = { alignstack=16 "frame-pointer"="all" "target-cpu"="pentium4" "tune-cpu"="tigerlake" }
