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
