; A far access at a point where every general register of s390x holds a value, so that one has to be borrowed.

@values = global [15 x i64] zeroinitializer

define i64 @crowded() {
  %area = alloca [530000 x i8], align 8
  %far = getelementptr i8, ptr %area, i32 525000
  %at0 = getelementptr i64, ptr @values, i32 0
  %v0 = load volatile i64, ptr %at0
  %at1 = getelementptr i64, ptr @values, i32 1
  %v1 = load volatile i64, ptr %at1
  %at2 = getelementptr i64, ptr @values, i32 2
  %v2 = load volatile i64, ptr %at2
  %at3 = getelementptr i64, ptr @values, i32 3
  %v3 = load volatile i64, ptr %at3
  %at4 = getelementptr i64, ptr @values, i32 4
  %v4 = load volatile i64, ptr %at4
  %at5 = getelementptr i64, ptr @values, i32 5
  %v5 = load volatile i64, ptr %at5
  %at6 = getelementptr i64, ptr @values, i32 6
  %v6 = load volatile i64, ptr %at6
  %at7 = getelementptr i64, ptr @values, i32 7
  %v7 = load volatile i64, ptr %at7
  %at8 = getelementptr i64, ptr @values, i32 8
  %v8 = load volatile i64, ptr %at8
  %at9 = getelementptr i64, ptr @values, i32 9
  %v9 = load volatile i64, ptr %at9
  %at10 = getelementptr i64, ptr @values, i32 10
  %v10 = load volatile i64, ptr %at10
  %at11 = getelementptr i64, ptr @values, i32 11
  %v11 = load volatile i64, ptr %at11
  %at12 = getelementptr i64, ptr @values, i32 12
  %v12 = load volatile i64, ptr %at12
  %at13 = getelementptr i64, ptr @values, i32 13
  %v13 = load volatile i64, ptr %at13
  %at14 = getelementptr i64, ptr @values, i32 14
  %v14 = load volatile i64, ptr %at14
  call void asm sideeffect "", "r,r,r,r,r,r,r,r,r,r,r,r,r,r,r"(i64 %v0, i64 %v1, i64 %v2, i64 %v3, i64 %v4, i64 %v5, i64 %v6, i64 %v7, i64 %v8, i64 %v9, i64 %v10, i64 %v11, i64 %v12, i64 %v13, i64 %v14)
  store volatile i8 7, ptr %far
  call void asm sideeffect "", "r,r,r,r,r,r,r,r,r,r,r,r,r,r,r"(i64 %v0, i64 %v1, i64 %v2, i64 %v3, i64 %v4, i64 %v5, i64 %v6, i64 %v7, i64 %v8, i64 %v9, i64 %v10, i64 %v11, i64 %v12, i64 %v13, i64 %v14)
  %byte = load volatile i8, ptr %far
  %s0 = zext i8 %byte to i64
  %s1 = add i64 %s0, %v0
  %s2 = add i64 %s1, %v1
  %s3 = add i64 %s2, %v2
  %s4 = add i64 %s3, %v3
  %s5 = add i64 %s4, %v4
  %s6 = add i64 %s5, %v5
  %s7 = add i64 %s6, %v6
  %s8 = add i64 %s7, %v7
  %s9 = add i64 %s8, %v8
  %s10 = add i64 %s9, %v9
  %s11 = add i64 %s10, %v10
  %s12 = add i64 %s11, %v11
  %s13 = add i64 %s12, %v12
  %s14 = add i64 %s13, %v13
  %s15 = add i64 %s14, %v14
  ret i64 %s15
}
