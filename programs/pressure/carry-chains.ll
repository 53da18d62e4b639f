; 128-bit sums and comparisons whose operands were spilled, so that reloads land between one limb's carry and the
; next. On AVR the slots are beyond Y+63, and reaching them must not change the flags either.

declare void @pause()

; Replaces the first term with v0 + v1 - v2 + v3 ...
define void @alternate(ptr %in) {
  %from.v0 = getelementptr i128, ptr %in, i16 0
  %v0 = load volatile i128, ptr %from.v0, align 1
  %from.v1 = getelementptr i128, ptr %in, i16 1
  %v1 = load volatile i128, ptr %from.v1, align 1
  %from.v2 = getelementptr i128, ptr %in, i16 2
  %v2 = load volatile i128, ptr %from.v2, align 1
  %from.v3 = getelementptr i128, ptr %in, i16 3
  %v3 = load volatile i128, ptr %from.v3, align 1
  %from.v4 = getelementptr i128, ptr %in, i16 4
  %v4 = load volatile i128, ptr %from.v4, align 1
  %from.v5 = getelementptr i128, ptr %in, i16 5
  %v5 = load volatile i128, ptr %from.v5, align 1
  %from.v6 = getelementptr i128, ptr %in, i16 6
  %v6 = load volatile i128, ptr %from.v6, align 1
  %from.v7 = getelementptr i128, ptr %in, i16 7
  %v7 = load volatile i128, ptr %from.v7, align 1
  %from.v8 = getelementptr i128, ptr %in, i16 8
  %v8 = load volatile i128, ptr %from.v8, align 1
  %from.v9 = getelementptr i128, ptr %in, i16 9
  %v9 = load volatile i128, ptr %from.v9, align 1
  call void @pause()
  %sum1 = add i128 %v0, %v1
  %sum2 = sub i128 %sum1, %v2
  %sum3 = add i128 %sum2, %v3
  %sum4 = sub i128 %sum3, %v4
  %sum5 = add i128 %sum4, %v5
  %sum6 = sub i128 %sum5, %v6
  %sum7 = add i128 %sum6, %v7
  %sum8 = sub i128 %sum7, %v8
  %sum9 = add i128 %sum8, %v9
  store i128 %sum9, ptr %in, align 1
  ret void
}

define i8 @count_ascents(ptr %in) {
  %from.v0 = getelementptr i128, ptr %in, i16 0
  %v0 = load volatile i128, ptr %from.v0, align 1
  %from.v1 = getelementptr i128, ptr %in, i16 1
  %v1 = load volatile i128, ptr %from.v1, align 1
  %from.v2 = getelementptr i128, ptr %in, i16 2
  %v2 = load volatile i128, ptr %from.v2, align 1
  %from.v3 = getelementptr i128, ptr %in, i16 3
  %v3 = load volatile i128, ptr %from.v3, align 1
  %from.v4 = getelementptr i128, ptr %in, i16 4
  %v4 = load volatile i128, ptr %from.v4, align 1
  %from.v5 = getelementptr i128, ptr %in, i16 5
  %v5 = load volatile i128, ptr %from.v5, align 1
  %from.v6 = getelementptr i128, ptr %in, i16 6
  %v6 = load volatile i128, ptr %from.v6, align 1
  %from.v7 = getelementptr i128, ptr %in, i16 7
  %v7 = load volatile i128, ptr %from.v7, align 1
  %from.v8 = getelementptr i128, ptr %in, i16 8
  %v8 = load volatile i128, ptr %from.v8, align 1
  %from.v9 = getelementptr i128, ptr %in, i16 9
  %v9 = load volatile i128, ptr %from.v9, align 1
  call void @pause()
  %less1 = icmp ult i128 %v0, %v1
  %one1 = zext i1 %less1 to i8
  %count1 = add i8 0, %one1
  %less2 = icmp ult i128 %v1, %v2
  %one2 = zext i1 %less2 to i8
  %count2 = add i8 %count1, %one2
  %less3 = icmp ult i128 %v2, %v3
  %one3 = zext i1 %less3 to i8
  %count3 = add i8 %count2, %one3
  %less4 = icmp ult i128 %v3, %v4
  %one4 = zext i1 %less4 to i8
  %count4 = add i8 %count3, %one4
  %less5 = icmp ult i128 %v4, %v5
  %one5 = zext i1 %less5 to i8
  %count5 = add i8 %count4, %one5
  %less6 = icmp ult i128 %v5, %v6
  %one6 = zext i1 %less6 to i8
  %count6 = add i8 %count5, %one6
  %less7 = icmp ult i128 %v6, %v7
  %one7 = zext i1 %less7 to i8
  %count7 = add i8 %count6, %one7
  %less8 = icmp ult i128 %v7, %v8
  %one8 = zext i1 %less8 to i8
  %count8 = add i8 %count7, %one8
  %less9 = icmp ult i128 %v8, %v9
  %one9 = zext i1 %less9 to i8
  %count9 = add i8 %count8, %one9
  ret i8 %count9
}
