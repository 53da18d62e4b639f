; The amount is a multiple of 32 or 64, so no bit moves within a word.
define i64 @right(i64 %value, i64 %by) {
  %words = and i64 %by, 32
  %shifted = ashr i64 %value, %words
  ret i64 %shifted
}

define i64 @wider(i64 %high, i64 %low, i64 %by) {
  %top = zext i64 %high to i128
  %raised = shl i128 %top, 64
  %bottom = zext i64 %low to i128
  %value = or i128 %raised, %bottom
  %words = and i64 %by, 64
  %amount = zext i64 %words to i128
  %shifted = lshr i128 %value, %amount
  %result = trunc i128 %shifted to i64
  ret i64 %result
}
