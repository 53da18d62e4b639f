; Frames whose size or alignment is only known at run time.

declare void @pause()

; The call must not overwrite either end of the block. On AVR, SP names the next free byte, not the last used one.
define i16 @ends_survive(i16 %size, i8 %first, i8 %last) {
  %block = alloca i8, i16 %size
  %index = sub i16 %size, 1
  %end = getelementptr i8, ptr %block, i16 %index
  store volatile i8 %first, ptr %block
  store volatile i8 %last, ptr %end
  call void @pause()
  %a = load volatile i8, ptr %block
  %b = load volatile i8, ptr %end
  %high = zext i8 %a to i16
  %low = zext i8 %b to i16
  %shifted = shl i16 %high, 8
  %both = or i16 %shifted, %low
  ret i16 %both
}

; Each round gives its block back.
define i16 @reuse(i16 %size, i16 %rounds) {
entry:
  br label %round
round:
  %left = phi i16 [%rounds, %entry], [%fewer, %round]
  %total = phi i16 [0, %entry], [%sum, %round]
  %saved = call ptr @llvm.stacksave()
  %block = alloca i16, i16 %size
  store volatile i16 %left, ptr %block
  %back = load volatile i16, ptr %block
  %sum = add i16 %total, %back
  call void @llvm.stackrestore(ptr %saved)
  %fewer = sub i16 %left, 1
  %more = icmp ne i16 %fewer, 0
  br i1 %more, label %round, label %done
done:
  ret i16 %sum
}

declare void @take(i64, i64, i64, i64, i64, i64, i64, ptr)

; Stack arguments go below the block, not over it.
define void @call_below(i16 %size, i64 %x) {
  %block = alloca i64, i16 %size
  store i64 %x, ptr %block
  call void @take(i64 1, i64 2, i64 3, i64 4, i64 5, i64 6, i64 7, ptr %block)
  ret void
}

declare ptr @llvm.stacksave()
declare void @llvm.stackrestore(ptr)
