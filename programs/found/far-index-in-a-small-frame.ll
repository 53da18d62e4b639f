; The frame is small, so llc keeps no slot from which to free a register. But the displacement needs one.
define i64 @subtract(i64 %by, i64 %trips, i64 %index) {
entry:
  %local = alloca [11 x i64]
  store volatile i64 100, ptr %local
  %below = getelementptr i8, ptr %local, i64 %index
  %back = getelementptr i8, ptr %below, i64 524286
  %second = getelementptr i8, ptr %local, i64 8
  br label %loop
loop:
  %left = phi i64 [ %trips, %entry ], [ %next, %loop ]
  store volatile ptr %local, ptr %second
  %old = load volatile i64, ptr %back
  %new = sub i64 %old, %by
  store volatile i64 %new, ptr %back
  %next = add i64 %left, -1
  %is_done = icmp eq i64 %next, 0
  br i1 %is_done, label %done, label %loop
done:
  ret i64 %new
}
