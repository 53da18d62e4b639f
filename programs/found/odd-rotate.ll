; A rotation by a variable amount, at a width that no register has.

declare i17 @llvm.fshl.i17(i17, i17, i17)

define i17 @rotate(i17 %value, i17 %amount) {
  %rotated = call i17 @llvm.fshl.i17(i17 %value, i17 %value, i17 %amount)
  ret i17 %rotated
}
