; The basic operations on float and double, which AVR does in software.

define void @compute32(ptr %out, float %a, float %b) {
  %sum = fadd float %a, %b
  %difference = fsub float %a, %b
  %product = fmul float %a, %b
  %quotient = fdiv float %a, %b
  %negated = fneg float %a
  %signed = call float @llvm.copysign.f32(float %b, float %negated)
  store float %sum, ptr %out
  %at.difference = getelementptr float, ptr %out, i16 1
  store float %difference, ptr %at.difference
  %at.product = getelementptr float, ptr %out, i16 2
  store float %product, ptr %at.product
  %at.quotient = getelementptr float, ptr %out, i16 3
  store float %quotient, ptr %at.quotient
  %at.negated = getelementptr float, ptr %out, i16 4
  store float %negated, ptr %at.negated
  %at.signed = getelementptr float, ptr %out, i16 5
  store float %signed, ptr %at.signed
  ret void
}

declare float @llvm.copysign.f32(float, float)

define void @compute64(ptr %out, double %a, double %b) {
  %sum = fadd double %a, %b
  %difference = fsub double %a, %b
  %product = fmul double %a, %b
  %quotient = fdiv double %a, %b
  %negated = fneg double %a
  %signed = call double @llvm.copysign.f64(double %b, double %negated)
  store double %sum, ptr %out
  %at.difference = getelementptr double, ptr %out, i16 1
  store double %difference, ptr %at.difference
  %at.product = getelementptr double, ptr %out, i16 2
  store double %product, ptr %at.product
  %at.quotient = getelementptr double, ptr %out, i16 3
  store double %quotient, ptr %at.quotient
  %at.negated = getelementptr double, ptr %out, i16 4
  store double %negated, ptr %at.negated
  %at.signed = getelementptr double, ptr %out, i16 5
  store double %signed, ptr %at.signed
  ret void
}

declare double @llvm.copysign.f64(double, double)
