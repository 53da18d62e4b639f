; Constrained operations in the default environment. The runtime's tests try them in the others.

declare double @llvm.experimental.constrained.fdiv.f64(double, double, metadata, metadata)
declare double @llvm.experimental.constrained.sitofp.f64.i32(i32, metadata, metadata)
declare double @llvm.experimental.constrained.sqrt.f64(double, metadata, metadata)
declare float @llvm.experimental.constrained.fptrunc.f32.f64(double, metadata, metadata)
declare i64 @llvm.experimental.constrained.fptoui.i64.f64(double, metadata)
declare <2 x i1> @llvm.experimental.constrained.fcmps.v2f32(<2 x float>, <2 x float>, metadata, metadata)

define float @root_of_share(double %whole, i32 %parts) strictfp {
  %divisor = call double @llvm.experimental.constrained.sitofp.f64.i32(i32 %parts, metadata !"round.dynamic", metadata !"fpexcept.strict") strictfp
  %share = call double @llvm.experimental.constrained.fdiv.f64(double %whole, double %divisor, metadata !"round.dynamic", metadata !"fpexcept.strict") strictfp
  %root = call double @llvm.experimental.constrained.sqrt.f64(double %share, metadata !"round.dynamic", metadata !"fpexcept.strict") strictfp
  %narrow = call float @llvm.experimental.constrained.fptrunc.f32.f64(double %root, metadata !"round.dynamic", metadata !"fpexcept.strict") strictfp
  ret float %narrow
}

define i64 @to_unsigned(double %value) strictfp {
  %whole = call i64 @llvm.experimental.constrained.fptoui.i64.f64(double %value, metadata !"fpexcept.strict") strictfp
  ret i64 %whole
}

define i8 @below_one(float %first, float %second) strictfp {
  %half = insertelement <2 x float> poison, float %first, i32 0
  %both = insertelement <2 x float> %half, float %second, i32 1
  %below = call <2 x i1> @llvm.experimental.constrained.fcmps.v2f32(<2 x float> %both, <2 x float> <float 1.0, float 1.0>, metadata !"olt", metadata !"fpexcept.strict") strictfp
  %bytes = zext <2 x i1> %below to <2 x i8>
  %low = extractelement <2 x i8> %bytes, i32 0
  %high = extractelement <2 x i8> %bytes, i32 1
  %twice = shl i8 %high, 1
  %bits = or i8 %twice, %low
  ret i8 %bits
}
