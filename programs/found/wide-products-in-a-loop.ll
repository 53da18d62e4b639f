; Few steps of the interpreter, but millions of instructions on AVR when every byte is spilled.
define i8 @overflows(i127 %factor) {
entry:
  br label %loop
loop:
  %left = phi i8 [ 200, %entry ], [ %next, %loop ]
  %count = phi i8 [ 0, %entry ], [ %more, %loop ]
  %product = call {i127, i1} @llvm.smul.with.overflow.i127(i127 %factor, i127 %factor)
  %overflowed = extractvalue {i127, i1} %product, 1
  %one = zext i1 %overflowed to i8
  %more = add i8 %count, %one
  %next = add i8 %left, -1
  %is_done = icmp eq i8 %next, 0
  br i1 %is_done, label %done, label %loop
done:
  ret i8 %more
}

declare {i127, i1} @llvm.smul.with.overflow.i127(i127, i127)
