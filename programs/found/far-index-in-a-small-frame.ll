; The frame is small, so llc keeps no slot from which to free a register. But the displacement needs one, and the
; arguments leave none.
define i64 @subtract(i64 %by, i64, i32, i64, i64, i1 %is_done, i64 %index, i64 %result) {
entry:
  %local = alloca [88 x i8], align 8
  %below = getelementptr i8, ptr %local, i64 %index
  %back = getelementptr i8, ptr %below, i64 524286
  br label %loop
loop:
  store ptr %local, ptr %local, align 8
  %old = load i64, ptr %back, align 1
  %new = sub i64 %old, %by
  store i64 %new, ptr %back, align 1
  br i1 %is_done, label %done, label %loop
done:
  ret i64 %result
}
