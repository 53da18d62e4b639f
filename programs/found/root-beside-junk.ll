; The extra argument stands for what the caller happened to leave where a second operand would be.
declare float @sqrtf(float, i32)

define float @root(float %x, i32 %junk) {
  %root = call float @sqrtf(float %x, i32 %junk)
  ret float %root
}
