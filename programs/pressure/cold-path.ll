; Twenty values are live around a call that only one path makes, and meet again after it.

declare void @pause()

define i32 @detour(ptr %in, i1 zeroext %slow) {
entry:
  %from.v0 = getelementptr i32, ptr %in, i16 0
  %v0 = load volatile i32, ptr %from.v0
  %from.v1 = getelementptr i32, ptr %in, i16 1
  %v1 = load volatile i32, ptr %from.v1
  %from.v2 = getelementptr i32, ptr %in, i16 2
  %v2 = load volatile i32, ptr %from.v2
  %from.v3 = getelementptr i32, ptr %in, i16 3
  %v3 = load volatile i32, ptr %from.v3
  %from.v4 = getelementptr i32, ptr %in, i16 4
  %v4 = load volatile i32, ptr %from.v4
  %from.v5 = getelementptr i32, ptr %in, i16 5
  %v5 = load volatile i32, ptr %from.v5
  %from.v6 = getelementptr i32, ptr %in, i16 6
  %v6 = load volatile i32, ptr %from.v6
  %from.v7 = getelementptr i32, ptr %in, i16 7
  %v7 = load volatile i32, ptr %from.v7
  %from.v8 = getelementptr i32, ptr %in, i16 8
  %v8 = load volatile i32, ptr %from.v8
  %from.v9 = getelementptr i32, ptr %in, i16 9
  %v9 = load volatile i32, ptr %from.v9
  %from.v10 = getelementptr i32, ptr %in, i16 10
  %v10 = load volatile i32, ptr %from.v10
  %from.v11 = getelementptr i32, ptr %in, i16 11
  %v11 = load volatile i32, ptr %from.v11
  %from.v12 = getelementptr i32, ptr %in, i16 12
  %v12 = load volatile i32, ptr %from.v12
  %from.v13 = getelementptr i32, ptr %in, i16 13
  %v13 = load volatile i32, ptr %from.v13
  %from.v14 = getelementptr i32, ptr %in, i16 14
  %v14 = load volatile i32, ptr %from.v14
  %from.v15 = getelementptr i32, ptr %in, i16 15
  %v15 = load volatile i32, ptr %from.v15
  %from.v16 = getelementptr i32, ptr %in, i16 16
  %v16 = load volatile i32, ptr %from.v16
  %from.v17 = getelementptr i32, ptr %in, i16 17
  %v17 = load volatile i32, ptr %from.v17
  %from.v18 = getelementptr i32, ptr %in, i16 18
  %v18 = load volatile i32, ptr %from.v18
  %from.v19 = getelementptr i32, ptr %in, i16 19
  %v19 = load volatile i32, ptr %from.v19
  br i1 %slow, label %cold, label %join
cold:
  call void @pause()
  br label %join
join:
  %first = phi i32 [%v0, %entry], [%v1, %cold]
  %second = phi i32 [%v1, %entry], [%v0, %cold]
  %scaled1 = mul i32 %first, 31
  %hash1 = add i32 %scaled1, %second
  %scaled2 = mul i32 %hash1, 31
  %hash2 = add i32 %scaled2, %v2
  %scaled3 = mul i32 %hash2, 31
  %hash3 = add i32 %scaled3, %v3
  %scaled4 = mul i32 %hash3, 31
  %hash4 = add i32 %scaled4, %v4
  %scaled5 = mul i32 %hash4, 31
  %hash5 = add i32 %scaled5, %v5
  %scaled6 = mul i32 %hash5, 31
  %hash6 = add i32 %scaled6, %v6
  %scaled7 = mul i32 %hash6, 31
  %hash7 = add i32 %scaled7, %v7
  %scaled8 = mul i32 %hash7, 31
  %hash8 = add i32 %scaled8, %v8
  %scaled9 = mul i32 %hash8, 31
  %hash9 = add i32 %scaled9, %v9
  %scaled10 = mul i32 %hash9, 31
  %hash10 = add i32 %scaled10, %v10
  %scaled11 = mul i32 %hash10, 31
  %hash11 = add i32 %scaled11, %v11
  %scaled12 = mul i32 %hash11, 31
  %hash12 = add i32 %scaled12, %v12
  %scaled13 = mul i32 %hash12, 31
  %hash13 = add i32 %scaled13, %v13
  %scaled14 = mul i32 %hash13, 31
  %hash14 = add i32 %scaled14, %v14
  %scaled15 = mul i32 %hash14, 31
  %hash15 = add i32 %scaled15, %v15
  %scaled16 = mul i32 %hash15, 31
  %hash16 = add i32 %scaled16, %v16
  %scaled17 = mul i32 %hash16, 31
  %hash17 = add i32 %scaled17, %v17
  %scaled18 = mul i32 %hash17, 31
  %hash18 = add i32 %scaled18, %v18
  %scaled19 = mul i32 %hash18, 31
  %hash19 = add i32 %scaled19, %v19
  ret i32 %hash19
}
