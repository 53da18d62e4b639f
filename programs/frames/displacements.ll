; Words on both sides of the limits of short displacements: 63 on AVR and 127 on x86. A stub sees where each one
; landed.

declare void @inspect(ptr)

define i32 @around_64(i32 %seed) {
  %buffer = alloca [300 x i8], align 1
  %at0 = getelementptr i8, ptr %buffer, i32 0
  %value0 = add i32 %seed, 0
  store volatile i32 %value0, ptr %at0, align 1
  %at1 = getelementptr i8, ptr %buffer, i32 52
  %value1 = add i32 %seed, 1
  store volatile i32 %value1, ptr %at1, align 1
  %at2 = getelementptr i8, ptr %buffer, i32 56
  %value2 = add i32 %seed, 2
  store volatile i32 %value2, ptr %at2, align 1
  %at3 = getelementptr i8, ptr %buffer, i32 60
  %value3 = add i32 %seed, 3
  store volatile i32 %value3, ptr %at3, align 1
  %at4 = getelementptr i8, ptr %buffer, i32 64
  %value4 = add i32 %seed, 4
  store volatile i32 %value4, ptr %at4, align 1
  %at5 = getelementptr i8, ptr %buffer, i32 68
  %value5 = add i32 %seed, 5
  store volatile i32 %value5, ptr %at5, align 1
  %at6 = getelementptr i8, ptr %buffer, i32 124
  %value6 = add i32 %seed, 6
  store volatile i32 %value6, ptr %at6, align 1
  %at7 = getelementptr i8, ptr %buffer, i32 128
  %value7 = add i32 %seed, 7
  store volatile i32 %value7, ptr %at7, align 1
  %at8 = getelementptr i8, ptr %buffer, i32 252
  %value8 = add i32 %seed, 8
  store volatile i32 %value8, ptr %at8, align 1
  %at9 = getelementptr i8, ptr %buffer, i32 256
  %value9 = add i32 %seed, 9
  store volatile i32 %value9, ptr %at9, align 1
  %at10 = getelementptr i8, ptr %buffer, i32 296
  %value10 = add i32 %seed, 10
  store volatile i32 %value10, ptr %at10, align 1
  call void @inspect(ptr %buffer)
  %back0 = load volatile i32, ptr %at0, align 1
  %back1 = load volatile i32, ptr %at1, align 1
  %back2 = load volatile i32, ptr %at2, align 1
  %back3 = load volatile i32, ptr %at3, align 1
  %back4 = load volatile i32, ptr %at4, align 1
  %back5 = load volatile i32, ptr %at5, align 1
  %back6 = load volatile i32, ptr %at6, align 1
  %back7 = load volatile i32, ptr %at7, align 1
  %back8 = load volatile i32, ptr %at8, align 1
  %back9 = load volatile i32, ptr %at9, align 1
  %back10 = load volatile i32, ptr %at10, align 1
  %scaled1 = mul i32 %back0, 3
  %hash1 = add i32 %scaled1, %back1
  %scaled2 = mul i32 %hash1, 3
  %hash2 = add i32 %scaled2, %back2
  %scaled3 = mul i32 %hash2, 3
  %hash3 = add i32 %scaled3, %back3
  %scaled4 = mul i32 %hash3, 3
  %hash4 = add i32 %scaled4, %back4
  %scaled5 = mul i32 %hash4, 3
  %hash5 = add i32 %scaled5, %back5
  %scaled6 = mul i32 %hash5, 3
  %hash6 = add i32 %scaled6, %back6
  %scaled7 = mul i32 %hash6, 3
  %hash7 = add i32 %scaled7, %back7
  %scaled8 = mul i32 %hash7, 3
  %hash8 = add i32 %scaled8, %back8
  %scaled9 = mul i32 %hash8, 3
  %hash9 = add i32 %scaled9, %back9
  %scaled10 = mul i32 %hash9, 3
  %hash10 = add i32 %scaled10, %back10
  ret i32 %hash10
}

define i32 @straddling_64(i32 %seed) {
  %buffer = alloca [80 x i8], align 1
  %at0 = getelementptr i8, ptr %buffer, i32 1
  %value0 = add i32 %seed, 0
  store volatile i32 %value0, ptr %at0, align 1
  %at1 = getelementptr i8, ptr %buffer, i32 53
  %value1 = add i32 %seed, 1
  store volatile i32 %value1, ptr %at1, align 1
  %at2 = getelementptr i8, ptr %buffer, i32 57
  %value2 = add i32 %seed, 2
  store volatile i32 %value2, ptr %at2, align 1
  %at3 = getelementptr i8, ptr %buffer, i32 61
  %value3 = add i32 %seed, 3
  store volatile i32 %value3, ptr %at3, align 1
  %at4 = getelementptr i8, ptr %buffer, i32 65
  %value4 = add i32 %seed, 4
  store volatile i32 %value4, ptr %at4, align 1
  %at5 = getelementptr i8, ptr %buffer, i32 69
  %value5 = add i32 %seed, 5
  store volatile i32 %value5, ptr %at5, align 1
  call void @inspect(ptr %buffer)
  %back0 = load volatile i32, ptr %at0, align 1
  %back1 = load volatile i32, ptr %at1, align 1
  %back2 = load volatile i32, ptr %at2, align 1
  %back3 = load volatile i32, ptr %at3, align 1
  %back4 = load volatile i32, ptr %at4, align 1
  %back5 = load volatile i32, ptr %at5, align 1
  %scaled1 = mul i32 %back0, 3
  %hash1 = add i32 %scaled1, %back1
  %scaled2 = mul i32 %hash1, 3
  %hash2 = add i32 %scaled2, %back2
  %scaled3 = mul i32 %hash2, 3
  %hash3 = add i32 %scaled3, %back3
  %scaled4 = mul i32 %hash3, 3
  %hash4 = add i32 %scaled4, %back4
  %scaled5 = mul i32 %hash4, 3
  %hash5 = add i32 %scaled5, %back5
  ret i32 %hash5
}
