define double @least(double %a, double %b) {
  %x = fpext double %a to fp128
  %y = fpext double %b to fp128
  %least = call fp128 @llvm.minimum.f128(fp128 %x, fp128 %y)
  %result = fptrunc fp128 %least to double
  ret double %result
}

declare fp128 @llvm.minimum.f128(fp128, fp128)
