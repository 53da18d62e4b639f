; A statepoint with no managed pointers, whose deoptimisation values have every width.

declare void @poll()
declare token @llvm.experimental.gc.statepoint.p0(i64, i32, ptr, i32, i32, ...)

define i32 @widths(i8 %a, i16 %b, i32 %c, i64 %d, ptr %p) gc "statepoint-example" {
  %sum = add i32 %c, 1
  %token = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 1, i32 0, ptr elementtype(void ()) @poll, i32 0, i32 0, i32 0, i32 0) ["deopt"(i8 %a, i16 %b, i32 %sum, i64 %d, ptr %p, i16 -2)]
  ret i32 %sum
}
