; The index takes the displacement back.
define i32 @read(i32 %index) {
  %local = alloca [88 x i8], align 4
  store volatile i32 7, ptr %local
  call void @pause(i32 0)
  %below = getelementptr i8, ptr %local, i32 %index
  %back = getelementptr i8, ptr %below, i32 2147483644
  %value = load volatile i32, ptr %back
  ret i32 %value
}

declare void @pause(i32)
