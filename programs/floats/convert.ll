; Conversions between integers and the float formats.

define float @from_i32(i32 %x) {
  %y = sitofp i32 %x to float
  ret float %y
}

define double @from_u64(i64 %x) {
  %y = uitofp i64 %x to double
  ret double %y
}

define float @from_u64_narrow(i64 %x) {
  %y = uitofp i64 %x to float
  ret float %y
}

define i16 @to_i16(float %x) {
  %y = fptosi float %x to i16
  ret i16 %y
}

define i32 @to_u32(double %x) {
  %y = fptoui double %x to i32
  ret i32 %y
}

define i64 @to_u64(double %x) {
  %y = fptoui double %x to i64
  ret i64 %y
}

define double @widen(float %x) {
  %y = fpext float %x to double
  ret double %y
}

define float @narrow(double %x) {
  %y = fptrunc double %x to float
  ret float %y
}

define i16 @saturated(float %x) {
  %y = call i16 @llvm.fptosi.sat.i16.f32(float %x)
  ret i16 %y
}

define i16 @half_bits(float %x) {
  %half = fptrunc float %x to half
  %bits = bitcast half %half to i16
  ret i16 %bits
}

declare i16 @llvm.fptosi.sat.i16.f32(float)
