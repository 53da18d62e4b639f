; Adds a small constant to an integer of more than eight bytes.

define i64 @upper_half_of_sum(i128 %value) {
  %sum = add i128 %value, 64
  %upper = lshr i128 %sum, 64
  %half = trunc i128 %upper to i64
  ret i64 %half
}
