; The phi lives in slots, and is undefined on the way that is taken. Its reloads must not pass for lost spills.
define i32 @sum(i1 %is_set, ptr %from) {
entry:
  br i1 %is_set, label %set, label %join
set:
  %read = load volatile <40 x i32>, ptr %from, align 1
  br label %join
join:
  %maybe = phi <40 x i32> [ undef, %entry ], [ %read, %set ]
  call void @pause()
  %total = call i32 @llvm.vector.reduce.add.v40i32(<40 x i32> %maybe)
  store volatile i32 %total, ptr %from, align 1
  %result = select i1 %is_set, i32 %total, i32 9
  ret i32 %result
}

declare void @pause()
declare i32 @llvm.vector.reduce.add.v40i32(<40 x i32>)
