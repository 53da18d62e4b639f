; The 128-bit format, with its 113-bit significand.

; Returns (a + b) - a, which loses b unless the format has more bits than double.
define double @recover(double %a, double %b) {
  %x = fpext double %a to fp128
  %y = fpext double %b to fp128
  %sum = call fp128 @add(fp128 %x, fp128 %y)
  %rest = fsub fp128 %sum, %x
  %result = fptrunc fp128 %rest to double
  ret double %result
}

define fp128 @add(fp128 %x, fp128 %y) noinline {
  %sum = fadd fp128 %x, %y
  ret fp128 %sum
}

define i64 @scale(i64 %n, i32 %by) {
  %x = sitofp i64 %n to fp128
  %y = sitofp i32 %by to fp128
  %quotient = fdiv fp128 %x, %y
  %result = fptosi fp128 %quotient to i64
  ret i64 %result
}

; Both halves of (a * b - c) / b + c, which all four operations contribute to.
define i64 @blend(i32 %a, i32 %b, i32 %c) {
  %odd = or i32 %b, 1
  %x = sitofp i32 %a to fp128
  %y = sitofp i32 %odd to fp128
  %z = sitofp i32 %c to fp128
  %product = fmul fp128 %x, %y
  %difference = fsub fp128 %product, %z
  %quotient = fdiv fp128 %difference, %y
  %sum = fadd fp128 %quotient, %z
  %bits = bitcast fp128 %sum to i128
  %top = lshr i128 %bits, 64
  %high = trunc i128 %top to i64
  %low = trunc i128 %bits to i64
  %both = sub i64 %high, %low
  ret i64 %both
}
