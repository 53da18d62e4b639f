; A saturating shift by a variable amount, of more than two bytes.

declare i32 @llvm.ushl.sat.i32(i32, i32)

define i32 @shift(i32 %value, i32 %amount) {
  %shifted = call i32 @llvm.ushl.sat.i32(i32 %value, i32 %amount)
  ret i32 %shifted
}
