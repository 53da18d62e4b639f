; Managed pointers across statepoints: in two frames at once, inside objects, freshly allocated, and pointing past an object.

declare void @poll()
declare ptr addrspace(1) @allocate()
declare token @llvm.experimental.gc.statepoint.p0(i64, i32, ptr, i32, i32, ...)
declare ptr addrspace(1) @llvm.experimental.gc.relocate.p1(token, i32, i32)
declare ptr addrspace(1) @llvm.experimental.gc.result.p1(token)

; Returns a new object whose first word points at `tail`.
define ptr addrspace(1) @prepend(ptr addrspace(1) %tail) noinline gc "statepoint-example" {
  %token = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 1, i32 0, ptr elementtype(ptr addrspace(1) ()) @allocate, i32 0, i32 0, i32 0, i32 0) ["gc-live"(ptr addrspace(1) %tail)]
  %head = call ptr addrspace(1) @llvm.experimental.gc.result.p1(token %token)
  %moved = call ptr addrspace(1) @llvm.experimental.gc.relocate.p1(token %token, i32 0, i32 0)
  store ptr addrspace(1) %moved, ptr addrspace(1) %head
  ret ptr addrspace(1) %head
}

; Holds a pointer far outside `tail` while `prepend` allocates, then reads `tail` through it and through the new object.
define i32 @two_frames(ptr addrspace(1) %tail, i32 %n) gc "statepoint-example" {
  %far = getelementptr i8, ptr addrspace(1) %tail, i32 100000
  %first = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 2, i32 0, ptr elementtype(ptr addrspace(1) (ptr addrspace(1))) @prepend, i32 1, i32 0, ptr addrspace(1) %tail, i32 0, i32 0) ["gc-live"(ptr addrspace(1) %tail, ptr addrspace(1) %far)]
  %head = call ptr addrspace(1) @llvm.experimental.gc.result.p1(token %first)
  %far1 = call ptr addrspace(1) @llvm.experimental.gc.relocate.p1(token %first, i32 0, i32 1)
  %second_word = getelementptr i8, ptr addrspace(1) %far1, i32 -99996
  %a = load i32, ptr addrspace(1) %second_word
  %twice = shl i32 %n, 1
  %second = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 3, i32 0, ptr elementtype(void ()) @poll, i32 0, i32 0, i32 0, i32 0) ["deopt"(i32 %twice, i32 %a, ptr addrspace(1) %head), "gc-live"(ptr addrspace(1) %head)]
  %head2 = call ptr addrspace(1) @llvm.experimental.gc.relocate.p1(token %second, i32 0, i32 0)
  %tail2 = load ptr addrspace(1), ptr addrspace(1) %head2
  %b = load i32, ptr addrspace(1) %tail2
  %sum = add i32 %a, %b
  ret i32 %sum
}
