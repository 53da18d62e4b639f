; A shift by a variable amount, of less than a byte.

define i3 @shift(i3 %amount) {
  %shifted = shl i3 3, %amount
  ret i3 %shifted
}
