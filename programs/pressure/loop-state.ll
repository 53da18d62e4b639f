; A loop that carries 18 words, each of which needs its neighbour's old value. Its phis are in registers and slots at
; once.

define void @stir(ptr %in, i32 %rounds) {
entry:
  %from.v0 = getelementptr i32, ptr %in, i16 0
  %v0 = load i32, ptr %from.v0
  %from.v1 = getelementptr i32, ptr %in, i16 1
  %v1 = load i32, ptr %from.v1
  %from.v2 = getelementptr i32, ptr %in, i16 2
  %v2 = load i32, ptr %from.v2
  %from.v3 = getelementptr i32, ptr %in, i16 3
  %v3 = load i32, ptr %from.v3
  %from.v4 = getelementptr i32, ptr %in, i16 4
  %v4 = load i32, ptr %from.v4
  %from.v5 = getelementptr i32, ptr %in, i16 5
  %v5 = load i32, ptr %from.v5
  %from.v6 = getelementptr i32, ptr %in, i16 6
  %v6 = load i32, ptr %from.v6
  %from.v7 = getelementptr i32, ptr %in, i16 7
  %v7 = load i32, ptr %from.v7
  %from.v8 = getelementptr i32, ptr %in, i16 8
  %v8 = load i32, ptr %from.v8
  %from.v9 = getelementptr i32, ptr %in, i16 9
  %v9 = load i32, ptr %from.v9
  %from.v10 = getelementptr i32, ptr %in, i16 10
  %v10 = load i32, ptr %from.v10
  %from.v11 = getelementptr i32, ptr %in, i16 11
  %v11 = load i32, ptr %from.v11
  %from.v12 = getelementptr i32, ptr %in, i16 12
  %v12 = load i32, ptr %from.v12
  %from.v13 = getelementptr i32, ptr %in, i16 13
  %v13 = load i32, ptr %from.v13
  %from.v14 = getelementptr i32, ptr %in, i16 14
  %v14 = load i32, ptr %from.v14
  %from.v15 = getelementptr i32, ptr %in, i16 15
  %v15 = load i32, ptr %from.v15
  %from.v16 = getelementptr i32, ptr %in, i16 16
  %v16 = load i32, ptr %from.v16
  %from.v17 = getelementptr i32, ptr %in, i16 17
  %v17 = load i32, ptr %from.v17
  br label %round
round:
  %left = phi i32 [%rounds, %entry], [%fewer, %round]
  %old0 = phi i32 [%v0, %entry], [%new0, %round]
  %old1 = phi i32 [%v1, %entry], [%new1, %round]
  %old2 = phi i32 [%v2, %entry], [%new2, %round]
  %old3 = phi i32 [%v3, %entry], [%new3, %round]
  %old4 = phi i32 [%v4, %entry], [%new4, %round]
  %old5 = phi i32 [%v5, %entry], [%new5, %round]
  %old6 = phi i32 [%v6, %entry], [%new6, %round]
  %old7 = phi i32 [%v7, %entry], [%new7, %round]
  %old8 = phi i32 [%v8, %entry], [%new8, %round]
  %old9 = phi i32 [%v9, %entry], [%new9, %round]
  %old10 = phi i32 [%v10, %entry], [%new10, %round]
  %old11 = phi i32 [%v11, %entry], [%new11, %round]
  %old12 = phi i32 [%v12, %entry], [%new12, %round]
  %old13 = phi i32 [%v13, %entry], [%new13, %round]
  %old14 = phi i32 [%v14, %entry], [%new14, %round]
  %old15 = phi i32 [%v15, %entry], [%new15, %round]
  %old16 = phi i32 [%v16, %entry], [%new16, %round]
  %old17 = phi i32 [%v17, %entry], [%new17, %round]
  %mixed0 = xor i32 %old0, %left
  %new0 = add i32 %mixed0, %old1
  %mixed1 = xor i32 %old1, %left
  %new1 = add i32 %mixed1, %old2
  %mixed2 = xor i32 %old2, %left
  %new2 = add i32 %mixed2, %old3
  %mixed3 = xor i32 %old3, %left
  %new3 = add i32 %mixed3, %old4
  %mixed4 = xor i32 %old4, %left
  %new4 = add i32 %mixed4, %old5
  %mixed5 = xor i32 %old5, %left
  %new5 = add i32 %mixed5, %old6
  %mixed6 = xor i32 %old6, %left
  %new6 = add i32 %mixed6, %old7
  %mixed7 = xor i32 %old7, %left
  %new7 = add i32 %mixed7, %old8
  %mixed8 = xor i32 %old8, %left
  %new8 = add i32 %mixed8, %old9
  %mixed9 = xor i32 %old9, %left
  %new9 = add i32 %mixed9, %old10
  %mixed10 = xor i32 %old10, %left
  %new10 = add i32 %mixed10, %old11
  %mixed11 = xor i32 %old11, %left
  %new11 = add i32 %mixed11, %old12
  %mixed12 = xor i32 %old12, %left
  %new12 = add i32 %mixed12, %old13
  %mixed13 = xor i32 %old13, %left
  %new13 = add i32 %mixed13, %old14
  %mixed14 = xor i32 %old14, %left
  %new14 = add i32 %mixed14, %old15
  %mixed15 = xor i32 %old15, %left
  %new15 = add i32 %mixed15, %old16
  %mixed16 = xor i32 %old16, %left
  %new16 = add i32 %mixed16, %old17
  %mixed17 = xor i32 %old17, %left
  %new17 = add i32 %mixed17, %old0
  %fewer = sub i32 %left, 1
  %more = icmp ne i32 %fewer, 0
  br i1 %more, label %round, label %done
done:
  store i32 %new0, ptr %from.v0
  store i32 %new1, ptr %from.v1
  store i32 %new2, ptr %from.v2
  store i32 %new3, ptr %from.v3
  store i32 %new4, ptr %from.v4
  store i32 %new5, ptr %from.v5
  store i32 %new6, ptr %from.v6
  store i32 %new7, ptr %from.v7
  store i32 %new8, ptr %from.v8
  store i32 %new9, ptr %from.v9
  store i32 %new10, ptr %from.v10
  store i32 %new11, ptr %from.v11
  store i32 %new12, ptr %from.v12
  store i32 %new13, ptr %from.v13
  store i32 %new14, ptr %from.v14
  store i32 %new15, ptr %from.v15
  store i32 %new16, ptr %from.v16
  store i32 %new17, ptr %from.v17
  ret void
}

; The phis only rotate, so the back edge is one cycle of copies through registers and slots, with none free.
define void @rotate(ptr %in, i32 %steps) {
entry:
  %from.v0 = getelementptr i32, ptr %in, i16 0
  %v0 = load i32, ptr %from.v0
  %from.v1 = getelementptr i32, ptr %in, i16 1
  %v1 = load i32, ptr %from.v1
  %from.v2 = getelementptr i32, ptr %in, i16 2
  %v2 = load i32, ptr %from.v2
  %from.v3 = getelementptr i32, ptr %in, i16 3
  %v3 = load i32, ptr %from.v3
  %from.v4 = getelementptr i32, ptr %in, i16 4
  %v4 = load i32, ptr %from.v4
  %from.v5 = getelementptr i32, ptr %in, i16 5
  %v5 = load i32, ptr %from.v5
  %from.v6 = getelementptr i32, ptr %in, i16 6
  %v6 = load i32, ptr %from.v6
  %from.v7 = getelementptr i32, ptr %in, i16 7
  %v7 = load i32, ptr %from.v7
  %from.v8 = getelementptr i32, ptr %in, i16 8
  %v8 = load i32, ptr %from.v8
  %from.v9 = getelementptr i32, ptr %in, i16 9
  %v9 = load i32, ptr %from.v9
  %from.v10 = getelementptr i32, ptr %in, i16 10
  %v10 = load i32, ptr %from.v10
  %from.v11 = getelementptr i32, ptr %in, i16 11
  %v11 = load i32, ptr %from.v11
  %from.v12 = getelementptr i32, ptr %in, i16 12
  %v12 = load i32, ptr %from.v12
  %from.v13 = getelementptr i32, ptr %in, i16 13
  %v13 = load i32, ptr %from.v13
  %from.v14 = getelementptr i32, ptr %in, i16 14
  %v14 = load i32, ptr %from.v14
  %from.v15 = getelementptr i32, ptr %in, i16 15
  %v15 = load i32, ptr %from.v15
  %from.v16 = getelementptr i32, ptr %in, i16 16
  %v16 = load i32, ptr %from.v16
  %from.v17 = getelementptr i32, ptr %in, i16 17
  %v17 = load i32, ptr %from.v17
  br label %step
step:
  %left = phi i32 [%steps, %entry], [%fewer, %step]
  %at0 = phi i32 [%v0, %entry], [%at1, %step]
  %at1 = phi i32 [%v1, %entry], [%at2, %step]
  %at2 = phi i32 [%v2, %entry], [%at3, %step]
  %at3 = phi i32 [%v3, %entry], [%at4, %step]
  %at4 = phi i32 [%v4, %entry], [%at5, %step]
  %at5 = phi i32 [%v5, %entry], [%at6, %step]
  %at6 = phi i32 [%v6, %entry], [%at7, %step]
  %at7 = phi i32 [%v7, %entry], [%at8, %step]
  %at8 = phi i32 [%v8, %entry], [%at9, %step]
  %at9 = phi i32 [%v9, %entry], [%at10, %step]
  %at10 = phi i32 [%v10, %entry], [%at11, %step]
  %at11 = phi i32 [%v11, %entry], [%at12, %step]
  %at12 = phi i32 [%v12, %entry], [%at13, %step]
  %at13 = phi i32 [%v13, %entry], [%at14, %step]
  %at14 = phi i32 [%v14, %entry], [%at15, %step]
  %at15 = phi i32 [%v15, %entry], [%at16, %step]
  %at16 = phi i32 [%v16, %entry], [%at17, %step]
  %at17 = phi i32 [%v17, %entry], [%at0, %step]
  %fewer = sub i32 %left, 1
  %more = icmp ne i32 %left, 0
  br i1 %more, label %step, label %done
done:
  store i32 %at0, ptr %from.v0
  store i32 %at1, ptr %from.v1
  store i32 %at2, ptr %from.v2
  store i32 %at3, ptr %from.v3
  store i32 %at4, ptr %from.v4
  store i32 %at5, ptr %from.v5
  store i32 %at6, ptr %from.v6
  store i32 %at7, ptr %from.v7
  store i32 %at8, ptr %from.v8
  store i32 %at9, ptr %from.v9
  store i32 %at10, ptr %from.v10
  store i32 %at11, ptr %from.v11
  store i32 %at12, ptr %from.v12
  store i32 %at13, ptr %from.v13
  store i32 %at14, ptr %from.v14
  store i32 %at15, ptr %from.v15
  store i32 %at16, ptr %from.v16
  store i32 %at17, ptr %from.v17
  ret void
}
