; `__builtin_setjmp` and `__builtin_longjmp`, as clang writes them. The jump comes from a deeper frame that has used
; every register, and what the first frame needs afterwards must still be there.

@buffer = global [5 x ptr] zeroinitializer
@steps = global i32 0

define internal void @descend(i32 %depth) noinline {
  %copy = alloca [5 x ptr]
  %last = icmp eq i32 %depth, 0
  br i1 %last, label %jump, label %deeper
jump:
  ; The jump is through a copy, which is free stack by the time it lands.
  %words = load [5 x ptr], ptr @buffer
  store [5 x ptr] %words, ptr %copy
  call void @llvm.eh.sjlj.longjmp(ptr %copy)
  unreachable
deeper:
  %before = load volatile i32, ptr @steps
  %after = add i32 %before, %depth
  store volatile i32 %after, ptr @steps
  %next = sub i32 %depth, 1
  call void @descend(i32 %next)
  store volatile i32 %before, ptr @steps
  ret void
}

define i32 @come_back(i32 %kept, i32 %depth) {
  %frame = call ptr @llvm.frameaddress.p0(i32 0)
  store ptr %frame, ptr @buffer
  %stack = call ptr @llvm.stacksave.p0()
  %third = getelementptr ptr, ptr @buffer, i32 2
  store ptr %stack, ptr %third
  %again = call i32 @llvm.eh.sjlj.setjmp(ptr @buffer)
  %first = icmp eq i32 %again, 0
  br i1 %first, label %go, label %back
go:
  call void @descend(i32 %depth)
  ret i32 -1
back:
  %steps = load volatile i32, ptr @steps
  %sum = add i32 %steps, %kept
  ret i32 %sum
}

declare ptr @llvm.frameaddress.p0(i32)
declare ptr @llvm.stacksave.p0()
declare i32 @llvm.eh.sjlj.setjmp(ptr)
declare void @llvm.eh.sjlj.longjmp(ptr)
