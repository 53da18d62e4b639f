; More values than any target has saved registers live across a call. Each function reverses an array that way.

declare void @pause()

define void @reverse8(ptr %in) {
  %from.v0 = getelementptr i8, ptr %in, i16 0
  %v0 = load volatile i8, ptr %from.v0
  %from.v1 = getelementptr i8, ptr %in, i16 1
  %v1 = load volatile i8, ptr %from.v1
  %from.v2 = getelementptr i8, ptr %in, i16 2
  %v2 = load volatile i8, ptr %from.v2
  %from.v3 = getelementptr i8, ptr %in, i16 3
  %v3 = load volatile i8, ptr %from.v3
  %from.v4 = getelementptr i8, ptr %in, i16 4
  %v4 = load volatile i8, ptr %from.v4
  %from.v5 = getelementptr i8, ptr %in, i16 5
  %v5 = load volatile i8, ptr %from.v5
  %from.v6 = getelementptr i8, ptr %in, i16 6
  %v6 = load volatile i8, ptr %from.v6
  %from.v7 = getelementptr i8, ptr %in, i16 7
  %v7 = load volatile i8, ptr %from.v7
  %from.v8 = getelementptr i8, ptr %in, i16 8
  %v8 = load volatile i8, ptr %from.v8
  %from.v9 = getelementptr i8, ptr %in, i16 9
  %v9 = load volatile i8, ptr %from.v9
  %from.v10 = getelementptr i8, ptr %in, i16 10
  %v10 = load volatile i8, ptr %from.v10
  %from.v11 = getelementptr i8, ptr %in, i16 11
  %v11 = load volatile i8, ptr %from.v11
  %from.v12 = getelementptr i8, ptr %in, i16 12
  %v12 = load volatile i8, ptr %from.v12
  %from.v13 = getelementptr i8, ptr %in, i16 13
  %v13 = load volatile i8, ptr %from.v13
  %from.v14 = getelementptr i8, ptr %in, i16 14
  %v14 = load volatile i8, ptr %from.v14
  %from.v15 = getelementptr i8, ptr %in, i16 15
  %v15 = load volatile i8, ptr %from.v15
  %from.v16 = getelementptr i8, ptr %in, i16 16
  %v16 = load volatile i8, ptr %from.v16
  %from.v17 = getelementptr i8, ptr %in, i16 17
  %v17 = load volatile i8, ptr %from.v17
  %from.v18 = getelementptr i8, ptr %in, i16 18
  %v18 = load volatile i8, ptr %from.v18
  %from.v19 = getelementptr i8, ptr %in, i16 19
  %v19 = load volatile i8, ptr %from.v19
  %from.v20 = getelementptr i8, ptr %in, i16 20
  %v20 = load volatile i8, ptr %from.v20
  %from.v21 = getelementptr i8, ptr %in, i16 21
  %v21 = load volatile i8, ptr %from.v21
  %from.v22 = getelementptr i8, ptr %in, i16 22
  %v22 = load volatile i8, ptr %from.v22
  %from.v23 = getelementptr i8, ptr %in, i16 23
  %v23 = load volatile i8, ptr %from.v23
  call void @pause()
  store volatile i8 %v23, ptr %from.v0
  store volatile i8 %v22, ptr %from.v1
  store volatile i8 %v21, ptr %from.v2
  store volatile i8 %v20, ptr %from.v3
  store volatile i8 %v19, ptr %from.v4
  store volatile i8 %v18, ptr %from.v5
  store volatile i8 %v17, ptr %from.v6
  store volatile i8 %v16, ptr %from.v7
  store volatile i8 %v15, ptr %from.v8
  store volatile i8 %v14, ptr %from.v9
  store volatile i8 %v13, ptr %from.v10
  store volatile i8 %v12, ptr %from.v11
  store volatile i8 %v11, ptr %from.v12
  store volatile i8 %v10, ptr %from.v13
  store volatile i8 %v9, ptr %from.v14
  store volatile i8 %v8, ptr %from.v15
  store volatile i8 %v7, ptr %from.v16
  store volatile i8 %v6, ptr %from.v17
  store volatile i8 %v5, ptr %from.v18
  store volatile i8 %v4, ptr %from.v19
  store volatile i8 %v3, ptr %from.v20
  store volatile i8 %v2, ptr %from.v21
  store volatile i8 %v1, ptr %from.v22
  store volatile i8 %v0, ptr %from.v23
  ret void
}

define void @reverse16(ptr %in) {
  %from.v0 = getelementptr i16, ptr %in, i16 0
  %v0 = load volatile i16, ptr %from.v0
  %from.v1 = getelementptr i16, ptr %in, i16 1
  %v1 = load volatile i16, ptr %from.v1
  %from.v2 = getelementptr i16, ptr %in, i16 2
  %v2 = load volatile i16, ptr %from.v2
  %from.v3 = getelementptr i16, ptr %in, i16 3
  %v3 = load volatile i16, ptr %from.v3
  %from.v4 = getelementptr i16, ptr %in, i16 4
  %v4 = load volatile i16, ptr %from.v4
  %from.v5 = getelementptr i16, ptr %in, i16 5
  %v5 = load volatile i16, ptr %from.v5
  %from.v6 = getelementptr i16, ptr %in, i16 6
  %v6 = load volatile i16, ptr %from.v6
  %from.v7 = getelementptr i16, ptr %in, i16 7
  %v7 = load volatile i16, ptr %from.v7
  %from.v8 = getelementptr i16, ptr %in, i16 8
  %v8 = load volatile i16, ptr %from.v8
  %from.v9 = getelementptr i16, ptr %in, i16 9
  %v9 = load volatile i16, ptr %from.v9
  %from.v10 = getelementptr i16, ptr %in, i16 10
  %v10 = load volatile i16, ptr %from.v10
  %from.v11 = getelementptr i16, ptr %in, i16 11
  %v11 = load volatile i16, ptr %from.v11
  %from.v12 = getelementptr i16, ptr %in, i16 12
  %v12 = load volatile i16, ptr %from.v12
  %from.v13 = getelementptr i16, ptr %in, i16 13
  %v13 = load volatile i16, ptr %from.v13
  %from.v14 = getelementptr i16, ptr %in, i16 14
  %v14 = load volatile i16, ptr %from.v14
  %from.v15 = getelementptr i16, ptr %in, i16 15
  %v15 = load volatile i16, ptr %from.v15
  %from.v16 = getelementptr i16, ptr %in, i16 16
  %v16 = load volatile i16, ptr %from.v16
  %from.v17 = getelementptr i16, ptr %in, i16 17
  %v17 = load volatile i16, ptr %from.v17
  %from.v18 = getelementptr i16, ptr %in, i16 18
  %v18 = load volatile i16, ptr %from.v18
  %from.v19 = getelementptr i16, ptr %in, i16 19
  %v19 = load volatile i16, ptr %from.v19
  call void @pause()
  store volatile i16 %v19, ptr %from.v0
  store volatile i16 %v18, ptr %from.v1
  store volatile i16 %v17, ptr %from.v2
  store volatile i16 %v16, ptr %from.v3
  store volatile i16 %v15, ptr %from.v4
  store volatile i16 %v14, ptr %from.v5
  store volatile i16 %v13, ptr %from.v6
  store volatile i16 %v12, ptr %from.v7
  store volatile i16 %v11, ptr %from.v8
  store volatile i16 %v10, ptr %from.v9
  store volatile i16 %v9, ptr %from.v10
  store volatile i16 %v8, ptr %from.v11
  store volatile i16 %v7, ptr %from.v12
  store volatile i16 %v6, ptr %from.v13
  store volatile i16 %v5, ptr %from.v14
  store volatile i16 %v4, ptr %from.v15
  store volatile i16 %v3, ptr %from.v16
  store volatile i16 %v2, ptr %from.v17
  store volatile i16 %v1, ptr %from.v18
  store volatile i16 %v0, ptr %from.v19
  ret void
}

define void @reverse64(ptr %in) {
  %from.v0 = getelementptr i64, ptr %in, i16 0
  %v0 = load volatile i64, ptr %from.v0
  %from.v1 = getelementptr i64, ptr %in, i16 1
  %v1 = load volatile i64, ptr %from.v1
  %from.v2 = getelementptr i64, ptr %in, i16 2
  %v2 = load volatile i64, ptr %from.v2
  %from.v3 = getelementptr i64, ptr %in, i16 3
  %v3 = load volatile i64, ptr %from.v3
  %from.v4 = getelementptr i64, ptr %in, i16 4
  %v4 = load volatile i64, ptr %from.v4
  %from.v5 = getelementptr i64, ptr %in, i16 5
  %v5 = load volatile i64, ptr %from.v5
  %from.v6 = getelementptr i64, ptr %in, i16 6
  %v6 = load volatile i64, ptr %from.v6
  %from.v7 = getelementptr i64, ptr %in, i16 7
  %v7 = load volatile i64, ptr %from.v7
  %from.v8 = getelementptr i64, ptr %in, i16 8
  %v8 = load volatile i64, ptr %from.v8
  %from.v9 = getelementptr i64, ptr %in, i16 9
  %v9 = load volatile i64, ptr %from.v9
  %from.v10 = getelementptr i64, ptr %in, i16 10
  %v10 = load volatile i64, ptr %from.v10
  %from.v11 = getelementptr i64, ptr %in, i16 11
  %v11 = load volatile i64, ptr %from.v11
  %from.v12 = getelementptr i64, ptr %in, i16 12
  %v12 = load volatile i64, ptr %from.v12
  %from.v13 = getelementptr i64, ptr %in, i16 13
  %v13 = load volatile i64, ptr %from.v13
  %from.v14 = getelementptr i64, ptr %in, i16 14
  %v14 = load volatile i64, ptr %from.v14
  %from.v15 = getelementptr i64, ptr %in, i16 15
  %v15 = load volatile i64, ptr %from.v15
  %from.v16 = getelementptr i64, ptr %in, i16 16
  %v16 = load volatile i64, ptr %from.v16
  %from.v17 = getelementptr i64, ptr %in, i16 17
  %v17 = load volatile i64, ptr %from.v17
  %from.v18 = getelementptr i64, ptr %in, i16 18
  %v18 = load volatile i64, ptr %from.v18
  %from.v19 = getelementptr i64, ptr %in, i16 19
  %v19 = load volatile i64, ptr %from.v19
  call void @pause()
  store volatile i64 %v19, ptr %from.v0
  store volatile i64 %v18, ptr %from.v1
  store volatile i64 %v17, ptr %from.v2
  store volatile i64 %v16, ptr %from.v3
  store volatile i64 %v15, ptr %from.v4
  store volatile i64 %v14, ptr %from.v5
  store volatile i64 %v13, ptr %from.v6
  store volatile i64 %v12, ptr %from.v7
  store volatile i64 %v11, ptr %from.v8
  store volatile i64 %v10, ptr %from.v9
  store volatile i64 %v9, ptr %from.v10
  store volatile i64 %v8, ptr %from.v11
  store volatile i64 %v7, ptr %from.v12
  store volatile i64 %v6, ptr %from.v13
  store volatile i64 %v5, ptr %from.v14
  store volatile i64 %v4, ptr %from.v15
  store volatile i64 %v3, ptr %from.v16
  store volatile i64 %v2, ptr %from.v17
  store volatile i64 %v1, ptr %from.v18
  store volatile i64 %v0, ptr %from.v19
  ret void
}

define void @reverse_doubles(ptr %in) {
  %from.v0 = getelementptr double, ptr %in, i16 0
  %v0 = load volatile double, ptr %from.v0
  %from.v1 = getelementptr double, ptr %in, i16 1
  %v1 = load volatile double, ptr %from.v1
  %from.v2 = getelementptr double, ptr %in, i16 2
  %v2 = load volatile double, ptr %from.v2
  %from.v3 = getelementptr double, ptr %in, i16 3
  %v3 = load volatile double, ptr %from.v3
  %from.v4 = getelementptr double, ptr %in, i16 4
  %v4 = load volatile double, ptr %from.v4
  %from.v5 = getelementptr double, ptr %in, i16 5
  %v5 = load volatile double, ptr %from.v5
  %from.v6 = getelementptr double, ptr %in, i16 6
  %v6 = load volatile double, ptr %from.v6
  %from.v7 = getelementptr double, ptr %in, i16 7
  %v7 = load volatile double, ptr %from.v7
  %from.v8 = getelementptr double, ptr %in, i16 8
  %v8 = load volatile double, ptr %from.v8
  %from.v9 = getelementptr double, ptr %in, i16 9
  %v9 = load volatile double, ptr %from.v9
  %from.v10 = getelementptr double, ptr %in, i16 10
  %v10 = load volatile double, ptr %from.v10
  %from.v11 = getelementptr double, ptr %in, i16 11
  %v11 = load volatile double, ptr %from.v11
  %from.v12 = getelementptr double, ptr %in, i16 12
  %v12 = load volatile double, ptr %from.v12
  %from.v13 = getelementptr double, ptr %in, i16 13
  %v13 = load volatile double, ptr %from.v13
  %from.v14 = getelementptr double, ptr %in, i16 14
  %v14 = load volatile double, ptr %from.v14
  %from.v15 = getelementptr double, ptr %in, i16 15
  %v15 = load volatile double, ptr %from.v15
  %from.v16 = getelementptr double, ptr %in, i16 16
  %v16 = load volatile double, ptr %from.v16
  %from.v17 = getelementptr double, ptr %in, i16 17
  %v17 = load volatile double, ptr %from.v17
  %from.v18 = getelementptr double, ptr %in, i16 18
  %v18 = load volatile double, ptr %from.v18
  %from.v19 = getelementptr double, ptr %in, i16 19
  %v19 = load volatile double, ptr %from.v19
  call void @pause()
  store volatile double %v19, ptr %from.v0
  store volatile double %v18, ptr %from.v1
  store volatile double %v17, ptr %from.v2
  store volatile double %v16, ptr %from.v3
  store volatile double %v15, ptr %from.v4
  store volatile double %v14, ptr %from.v5
  store volatile double %v13, ptr %from.v6
  store volatile double %v12, ptr %from.v7
  store volatile double %v11, ptr %from.v8
  store volatile double %v10, ptr %from.v9
  store volatile double %v9, ptr %from.v10
  store volatile double %v8, ptr %from.v11
  store volatile double %v7, ptr %from.v12
  store volatile double %v6, ptr %from.v13
  store volatile double %v5, ptr %from.v14
  store volatile double %v4, ptr %from.v15
  store volatile double %v3, ptr %from.v16
  store volatile double %v2, ptr %from.v17
  store volatile double %v1, ptr %from.v18
  store volatile double %v0, ptr %from.v19
  ret void
}
