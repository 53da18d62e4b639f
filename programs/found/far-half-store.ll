; The index takes the displacement back.
define void @clear(ptr %base, i32 %index) {
  %above = getelementptr i8, ptr %base, i32 %index
  %back = getelementptr i8, ptr %above, i64 -524287
  store half 0.0, ptr %back, align 1
  ret void
}
