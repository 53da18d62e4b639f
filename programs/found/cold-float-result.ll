define coldcc float @cold() noinline {
  ret float 1.5
}

define float @result() {
  %result = call coldcc float @cold()
  ret float %result
}
