; A loop that steps its counter, and then ends if the old value was the last.
define i16 @through(i8 %first, i8 %last) {
entry:
  br label %loop
loop:
  %index = phi i8 [ %first, %entry ], [ %next, %loop ]
  %sum = phi i16 [ 0, %entry ], [ %total, %loop ]
  %odd = or i8 %index, 1
  %wide = zext i8 %odd to i16
  %total = add i16 %sum, %wide
  %next = add i8 %index, 1
  %done = icmp eq i8 %index, %last
  br i1 %done, label %exit, label %loop
exit:
  ret i16 %total
}
