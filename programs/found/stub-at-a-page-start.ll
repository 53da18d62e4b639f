; Two calls of a stub that the padding puts at the very start of a page, with a collection between them.

declare void @poll()
declare token @llvm.experimental.gc.statepoint.p0(i64, i32, ptr, i32, i32, ...)

@padding = constant [4096 x i8] zeroinitializer, section ".text.padding", align 4096
@data = global i8 1

define void @twice(ptr addrspace(1) %object) gc "statepoint-example" {
  %first = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 1, i32 0, ptr elementtype(void ()) @poll, i32 0, i32 0, i32 0, i32 0)
  %second = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 2, i32 0, ptr elementtype(void ()) @poll, i32 0, i32 0, i32 0, i32 0)
  ret void
}
