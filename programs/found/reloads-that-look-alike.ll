; With every value in a slot, both ways end in `ld r24, Y`, but Y points to different slots.
define i8 @either(i1 %is_first, i8 %first, i1 %second) {
entry:
  br i1 %is_first, label %one, label %other
one:
  ret i8 %first
other:
  %wide = zext i1 %second to i8
  ret i8 %wide
}
