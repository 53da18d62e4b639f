; So many bytes are live across a load from flash that one would stay in r0, which the oldest cores load into.

@flash = addrspace(1) constant i8 255
@cell = global i32 0

define i8 @crowded(i8 %a, i32 %b, i32 %c, i8 %d, ptr %out, i32 %e, i8 %f) {
  %shifted = shl i32 %b, 2
  %sum = add i32 %shifted, %e
  %old = load i32, ptr @cell
  %low = and i8 %f, 31
  %byte = load volatile i8, ptr addrspace(1) @flash
  store ptr @cell, ptr %out
  store volatile i32 %b, ptr @cell
  store volatile i32 %sum, ptr @cell
  store volatile i32 %old, ptr @cell
  store volatile i32 %c, ptr @cell
  ret i8 %low
}
