; One program for every kind of core: it multiplies, divides, calls, and keeps an array in its frame. A part without
; MUL, MOVW, CALL or LDD must get none.

target triple = "avr"

define i16 @scale(i16 %x, i16 %numerator, i16 %denominator) noinline {
  %product = mul i16 %x, %numerator
  %quotient = udiv i16 %product, %denominator
  ret i16 %quotient
}

define i16 @pick_scaled(i16 %x, i8 %index) {
  %choices = alloca [2 x i16]
  %second = getelementptr i16, ptr %choices, i16 1
  %third = call i16 @scale(i16 %x, i16 1, i16 3)
  store i16 %third, ptr %choices
  %most = call i16 @scale(i16 %x, i16 9, i16 10)
  store i16 %most, ptr %second
  %at = getelementptr i16, ptr %choices, i8 %index
  %chosen = load i16, ptr %at
  ret i16 %chosen
}
