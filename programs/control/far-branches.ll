; Loops too long for a short branch: over 128 bytes, which a conditional branch reaches on AVR and x86, and over the 4
; KiB of RJMP.

@sink = global i128 0

define i8 @medium(i8 %rounds) {
entry:
  %none = icmp eq i8 %rounds, 0
  br i1 %none, label %done, label %body
body:
  %left = phi i8 [%rounds, %entry], [%fewer, %body]
  store volatile i128 1, ptr @sink, align 1
  store volatile i128 2, ptr @sink, align 1
  store volatile i128 3, ptr @sink, align 1
  store volatile i128 4, ptr @sink, align 1
  store volatile i128 5, ptr @sink, align 1
  store volatile i128 6, ptr @sink, align 1
  store volatile i128 7, ptr @sink, align 1
  store volatile i128 8, ptr @sink, align 1
  store volatile i128 9, ptr @sink, align 1
  store volatile i128 10, ptr @sink, align 1
  store volatile i128 11, ptr @sink, align 1
  store volatile i128 16076085062377900188534975686741898432, ptr @sink, align 1
  %fewer = sub i8 %left, 1
  %more = icmp ne i8 %fewer, 0
  br i1 %more, label %body, label %done
done:
  %result = phi i8 [7, %entry], [9, %body]
  ret i8 %result
}

define i8 @long(i8 %rounds) {
entry:
  %none = icmp eq i8 %rounds, 0
  br i1 %none, label %done, label %body
body:
  %left = phi i8 [%rounds, %entry], [%fewer, %body]
  store volatile i128 1, ptr @sink, align 1
  store volatile i128 2, ptr @sink, align 1
  store volatile i128 3, ptr @sink, align 1
  store volatile i128 4, ptr @sink, align 1
  store volatile i128 5, ptr @sink, align 1
  store volatile i128 6, ptr @sink, align 1
  store volatile i128 7, ptr @sink, align 1
  store volatile i128 8, ptr @sink, align 1
  store volatile i128 9, ptr @sink, align 1
  store volatile i128 10, ptr @sink, align 1
  store volatile i128 11, ptr @sink, align 1
  store volatile i128 12, ptr @sink, align 1
  store volatile i128 13, ptr @sink, align 1
  store volatile i128 14, ptr @sink, align 1
  store volatile i128 15, ptr @sink, align 1
  store volatile i128 16, ptr @sink, align 1
  store volatile i128 17, ptr @sink, align 1
  store volatile i128 18, ptr @sink, align 1
  store volatile i128 19, ptr @sink, align 1
  store volatile i128 20, ptr @sink, align 1
  store volatile i128 21, ptr @sink, align 1
  store volatile i128 22, ptr @sink, align 1
  store volatile i128 23, ptr @sink, align 1
  store volatile i128 24, ptr @sink, align 1
  store volatile i128 25, ptr @sink, align 1
  store volatile i128 26, ptr @sink, align 1
  store volatile i128 27, ptr @sink, align 1
  store volatile i128 28, ptr @sink, align 1
  store volatile i128 29, ptr @sink, align 1
  store volatile i128 30, ptr @sink, align 1
  store volatile i128 31, ptr @sink, align 1
  store volatile i128 32, ptr @sink, align 1
  store volatile i128 33, ptr @sink, align 1
  store volatile i128 34, ptr @sink, align 1
  store volatile i128 35, ptr @sink, align 1
  store volatile i128 36, ptr @sink, align 1
  store volatile i128 37, ptr @sink, align 1
  store volatile i128 38, ptr @sink, align 1
  store volatile i128 39, ptr @sink, align 1
  store volatile i128 40, ptr @sink, align 1
  store volatile i128 41, ptr @sink, align 1
  store volatile i128 42, ptr @sink, align 1
  store volatile i128 43, ptr @sink, align 1
  store volatile i128 44, ptr @sink, align 1
  store volatile i128 45, ptr @sink, align 1
  store volatile i128 46, ptr @sink, align 1
  store volatile i128 47, ptr @sink, align 1
  store volatile i128 48, ptr @sink, align 1
  store volatile i128 49, ptr @sink, align 1
  store volatile i128 50, ptr @sink, align 1
  store volatile i128 51, ptr @sink, align 1
  store volatile i128 52, ptr @sink, align 1
  store volatile i128 53, ptr @sink, align 1
  store volatile i128 54, ptr @sink, align 1
  store volatile i128 55, ptr @sink, align 1
  store volatile i128 56, ptr @sink, align 1
  store volatile i128 57, ptr @sink, align 1
  store volatile i128 58, ptr @sink, align 1
  store volatile i128 59, ptr @sink, align 1
  store volatile i128 60, ptr @sink, align 1
  store volatile i128 61, ptr @sink, align 1
  store volatile i128 62, ptr @sink, align 1
  store volatile i128 63, ptr @sink, align 1
  store volatile i128 64, ptr @sink, align 1
  store volatile i128 65, ptr @sink, align 1
  store volatile i128 66, ptr @sink, align 1
  store volatile i128 67, ptr @sink, align 1
  store volatile i128 68, ptr @sink, align 1
  store volatile i128 69, ptr @sink, align 1
  store volatile i128 70, ptr @sink, align 1
  store volatile i128 71, ptr @sink, align 1
  store volatile i128 96456510374267401131209854120451390592, ptr @sink, align 1
  %fewer = sub i8 %left, 1
  %more = icmp ne i8 %fewer, 0
  br i1 %more, label %body, label %done
done:
  %result = phi i8 [7, %entry], [9, %body]
  ret i8 %result
}
