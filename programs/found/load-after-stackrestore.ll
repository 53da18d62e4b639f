define i8 @first(i1 %is_early, i32 %size) {
entry:
  %saved = call ptr @llvm.stacksave.p0()
  %block = alloca i8, i32 %size
  store i8 7, ptr %block
  br i1 %is_early, label %early, label %late
early:
  ret i8 0
late:
  %byte = load i8, ptr %block
  call void @llvm.stackrestore.p0(ptr %saved)
  ret i8 %byte
}

declare ptr @llvm.stacksave.p0()
declare void @llvm.stackrestore.p0(ptr)
