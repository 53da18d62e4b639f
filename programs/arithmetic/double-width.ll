; Operations that see two words at once, folded into one word so that the interpreter can give the answer.

define i64 @product(i64 %a, i64 %b) {
  %x = zext i64 %a to i128
  %y = zext i64 %b to i128
  %product = mul i128 %x, %y
  %top = lshr i128 %product, 64
  %high = trunc i128 %top to i64
  %low = trunc i128 %product to i64
  %turned = call i64 @llvm.fshl.i64(i64 %low, i64 %low, i64 8)
  %both = xor i64 %high, %turned
  ; The factors live on past the product.
  %more = add i64 %both, %a
  %all = sub i64 %more, %b
  ret i64 %all
}

define i64 @tenth(i64 %a) {
  %tenth = udiv i64 %a, 10
  ret i64 %tenth
}

define i32 @funnel32(i32 %high, i32 %low, i32 %by) {
  %right = call i32 @llvm.fshr.i32(i32 %high, i32 %low, i32 %by)
  ret i32 %right
}

define i64 @funnel64(i64 %high, i64 %low, i64 %by) {
  %right = call i64 @llvm.fshr.i64(i64 %high, i64 %low, i64 %by)
  ret i64 %right
}

define i8 @zeros(i8 %a) {
  %leading = call i8 @llvm.ctlz.i8(i8 %a, i1 false)
  %trailing = call i8 @llvm.cttz.i8(i8 %a, i1 false)
  %raised = shl i8 %leading, 4
  %both = or i8 %raised, %trailing
  ret i8 %both
}

declare i64 @llvm.fshl.i64(i64, i64, i64)
declare i32 @llvm.fshr.i32(i32, i32, i32)
declare i64 @llvm.fshr.i64(i64, i64, i64)
declare i8 @llvm.ctlz.i8(i8, i1)
declare i8 @llvm.cttz.i8(i8, i1)
