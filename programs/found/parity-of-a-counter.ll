; The lowest bit of a value that follows a loop's counter. It is a boolean, and cannot be stepped like the value.

define void @stripes(ptr %out) {
entry:
  br label %head
head:
  %index = phi i16 [ 0, %entry ], [ %next, %body ]
  %more = icmp ne i16 %index, 4
  br i1 %more, label %body, label %done
body:
  %next = add i16 %index, 1
  %left = sub i16 4, %next
  %odd = trunc i16 %left to i1
  %stripe = zext i1 %odd to i8
  store volatile i8 %stripe, ptr %out
  br label %head
done:
  ret void
}
