; x87's 80-bit format, with its 64-bit significand.

; Returns (a + b) - a, which loses b unless the format has more bits than double.
define double @recover(double %a, double %b) {
  %x = fpext double %a to x86_fp80
  %y = fpext double %b to x86_fp80
  %sum = call x86_fp80 @add(x86_fp80 %x, x86_fp80 %y)
  %rest = fsub x86_fp80 %sum, %x
  %result = fptrunc x86_fp80 %rest to double
  ret double %result
}

define x86_fp80 @add(x86_fp80 %x, x86_fp80 %y) noinline {
  %sum = fadd x86_fp80 %x, %y
  ret x86_fp80 %sum
}

define i64 @scale(i64 %n, i32 %by) {
  %x = sitofp i64 %n to x86_fp80
  %y = sitofp i32 %by to x86_fp80
  %quotient = fdiv x86_fp80 %x, %y
  %result = fptosi x86_fp80 %quotient to i64
  ret i64 %result
}
