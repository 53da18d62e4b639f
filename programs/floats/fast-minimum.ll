; With these flags a minimum is one comparison.
define float @clamp(float %x, float %least, float %most) {
  %above = call nnan nsz float @llvm.maxnum.f32(float %x, float %least)
  %within = call nnan nsz float @llvm.minnum.f32(float %above, float %most)
  ret float %within
}

declare float @llvm.maxnum.f32(float, float)
declare float @llvm.minnum.f32(float, float)
