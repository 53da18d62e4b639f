; The amount turns out to be a constant only after the shift has been lowered.
define i32 @right(i32 %high, i32 %low, i1 %which) {
entry:
  br i1 %which, label %other, label %join
other:
  br label %join
join:
  %by = phi i32 [ 4, %entry ], [ 4, %other ]
  %shifted = call i32 @llvm.fshr.i32(i32 %high, i32 %low, i32 %by)
  ret i32 %shifted
}

declare i32 @llvm.fshr.i32(i32, i32, i32)
