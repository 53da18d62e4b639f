; The callee gets its own copy of a byval argument.

define i16 @consume(i8 zeroext %index, ptr byval([20 x i16]) align 2 %words, i16 zeroext %extra) noinline {
  %wide = zext i8 %index to i16
  %at = getelementptr i16, ptr %words, i16 %wide
  %word = load volatile i16, ptr %at
  store volatile i16 0, ptr %at
  %sum = add i16 %word, %extra
  ret i16 %sum
}

define i16 @consume_twice(ptr %words, i8 zeroext %index) {
  %once = call i16 @consume(i8 zeroext %index, ptr byval([20 x i16]) align 2 %words, i16 zeroext 1)
  %twice = call i16 @consume(i8 zeroext %index, ptr byval([20 x i16]) align 2 %words, i16 zeroext %once)
  ret i16 %twice
}
