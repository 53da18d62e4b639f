; Thread-local variables, in the local and the general model.

@depth = internal thread_local(localexec) global i32 40
@total = thread_local global i64 0

define i64 @enter(i64 %amount) {
  %depth = call ptr @llvm.threadlocal.address.p0(ptr @depth)
  %old = load volatile i32, ptr %depth
  %new = add i32 %old, 2
  store volatile i32 %new, ptr %depth
  %before = load volatile i64, ptr @total
  %after = add i64 %before, %amount
  store volatile i64 %after, ptr @total
  %back = load volatile i32, ptr %depth
  %wide = zext i32 %back to i64
  %result = add i64 %after, %wide
  ret i64 %result
}

declare ptr @llvm.threadlocal.address.p0(ptr)
