; Two functions that call each other by musttail, 30,000 times, in constant stack.

define i16 @even(i16 %n, i16 %total) noinline {
entry:
  %end = icmp eq i16 %n, 0
  br i1 %end, label %done, label %more
more:
  %less = sub i16 %n, 1
  %sum = add i16 %total, %n
  %result = musttail call i16 @odd(i16 %less, i16 %sum)
  ret i16 %result
done:
  ret i16 %total
}

define i16 @odd(i16 %n, i16 %total) noinline {
  %less = sub i16 %n, 1
  %mixed = xor i16 %total, %n
  %result = musttail call i16 @even(i16 %less, i16 %mixed)
  ret i16 %result
}
