; The amount is a constant only once the phi is gone, and it has undefined bits above its thirty.
define i32 @shift(i32 %value, i1 %which) {
entry:
  br i1 %which, label %other, label %join
other:
  br label %join
join:
  %wide = phi i32 [ -1073741821, %entry ], [ -1073741821, %other ]
  %by = trunc i32 %wide to i30
  %narrow = trunc i32 %value to i30
  %shifted = shl i30 %narrow, %by
  %result = zext i30 %shifted to i32
  ret i32 %result
}
