; Each function writes `count` bytes into an object of 16, and then returns 7.

declare i8 @leave()

define internal void @fill(ptr %start, i8 %count) noinline {
entry:
  br label %loop
loop:
  %index = phi i8 [0, %entry], [%next, %loop]
  %place = getelementptr i8, ptr %start, i8 %index
  store volatile i8 85, ptr %place
  %next = add i8 %index, 1
  %done = icmp eq i8 %next, %count
  br i1 %done, label %exit, label %loop
exit:
  ret void
}

define i8 @characters(i8 %count) ssp {
  %buffer = alloca [16 x i8], align 1
  call void @fill(ptr %buffer, i8 %count)
  ret i8 7
}

define i8 @escaping(i8 %count) sspstrong {
  %number = alloca i128, align 1
  call void @fill(ptr %number, i8 %count)
  ret i8 7
}

define i8 @before_a_jump(i8 %count) sspreq {
  %number = alloca i128, align 1
  call void @fill(ptr %number, i8 %count)
  %result = tail call i8 @leave()
  ret i8 %result
}

define i8 @unexposed(i8 %value) sspstrong {
  %local = alloca i8
  store i8 %value, ptr %local
  %back = load i8, ptr %local
  ret i8 %back
}
