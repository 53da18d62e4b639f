; Stack objects whose lives are apart can share their place, and those whose lives overlap cannot.

declare void @llvm.lifetime.start.p0(i64, ptr)
declare void @llvm.lifetime.end.p0(i64, ptr)

define internal void @put(ptr %to, i8 %value) noinline {
  store volatile i8 %value, ptr %to
  ret void
}

define i8 @in_turn(i8 %x) {
  %outer = alloca [4 x i8]
  %first = alloca [600 x i8]
  %second = alloca [600 x i8]
  call void @llvm.lifetime.start.p0(i64 4, ptr %outer)
  call void @put(ptr %outer, i8 %x)
  call void @llvm.lifetime.start.p0(i64 600, ptr %first)
  call void @put(ptr %first, i8 10)
  %a = load i8, ptr %first
  call void @llvm.lifetime.end.p0(i64 600, ptr %first)
  call void @llvm.lifetime.start.p0(i64 600, ptr %second)
  call void @put(ptr %second, i8 20)
  %b = load i8, ptr %second
  call void @llvm.lifetime.end.p0(i64 600, ptr %second)
  %c = load i8, ptr %outer
  call void @llvm.lifetime.end.p0(i64 4, ptr %outer)
  %ab = add i8 %a, %b
  %sum = add i8 %ab, %c
  ret i8 %sum
}

; `%kept` starts late in one trip and ends early in the next, so it is alive while `%brief` is.
define i8 @round_the_loop() {
entry:
  %brief = alloca i8
  %kept = alloca i8
  br label %head
head:
  %again = phi i1 [false, %entry], [true, %keep]
  call void @llvm.lifetime.start.p0(i64 1, ptr %brief)
  call void @put(ptr %brief, i8 1)
  call void @llvm.lifetime.end.p0(i64 1, ptr %brief)
  br i1 %again, label %done, label %keep
keep:
  call void @llvm.lifetime.start.p0(i64 1, ptr %kept)
  call void @put(ptr %kept, i8 42)
  br label %head
done:
  %value = load i8, ptr %kept
  call void @llvm.lifetime.end.p0(i64 1, ptr %kept)
  ret i8 %value
}
