; A `select` whose result goes on the stack, after other arguments that do.

declare void @take(i32, i16, i16, i32, i16, i32, i16, i32)

define void @pass(i1 %flag) {
  %chosen = select i1 %flag, i16 0, i16 -8192
  call void @take(i32 1, i16 0, i16 %chosen, i32 2, i16 %chosen, i32 3, i16 %chosen, i32 3072)
  ret void
}
