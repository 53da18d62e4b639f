; Narrow loads whose extension the load itself can do.

define i64 @signed_sum(ptr %byte, ptr %half, ptr %word) {
  %b = load i8, ptr %byte
  %h = load i16, ptr %half
  %w = load i32, ptr %word
  %b64 = sext i8 %b to i64
  %h64 = sext i16 %h to i64
  %w64 = sext i32 %w to i64
  %partial = add i64 %b64, %h64
  %sum = add i64 %partial, %w64
  ret i64 %sum
}

; One load, extended both ways.
define i32 @both_ways(ptr %byte) {
  %b = load i8, ptr %byte
  %signed = sext i8 %b to i32
  %unsigned = zext i8 %b to i32
  %product = mul i32 %signed, %unsigned
  ret i32 %product
}
