; Loops at the edges of what counter analysis may assume: counts of exactly 2^8, counters that wrap, a limit that is not
; guarded, values that outlive the loop, and addresses computed from one another.

define i32 @squares_below_256() {
entry:
  br label %loop
loop:
  %i = phi i16 [0, %entry], [%next, %loop]
  %sum = phi i32 [0, %entry], [%total, %loop]
  %wide = zext i16 %i to i32
  %square = mul i32 %wide, %wide
  %total = add i32 %sum, %square
  %next = add i16 %i, 1
  %done = icmp eq i16 %next, 256
  br i1 %done, label %exit, label %loop
exit:
  ret i32 %total
}

; With a limit of 0 the counter passes every byte-sized limit, and leaves by the other way.
define i16 @unguarded_limit(i8 %limit) {
entry:
  %end = zext i8 %limit to i16
  br label %loop
loop:
  %i = phi i16 [0, %entry], [%next, %latch]
  %far = icmp ugt i16 %i, 700
  br i1 %far, label %exit, label %latch
latch:
  %next = add i16 %i, 1
  %done = icmp eq i16 %next, %end
  br i1 %done, label %exit, label %loop
exit:
  ret i16 %i
}

; An index of 250, 253, 0, 3, 6: its extension does not grow by a constant.
define i16 @wrapping_index(ptr %table) {
entry:
  br label %loop
loop:
  %i = phi i8 [250, %entry], [%next, %loop]
  %sum = phi i16 [0, %entry], [%total, %loop]
  %index = zext i8 %i to i16
  %at = getelementptr i16, ptr %table, i16 %index
  %item = load i16, ptr %at
  %total = add i16 %sum, %item
  %next = add i8 %i, 3
  %done = icmp eq i8 %next, 9
  br i1 %done, label %exit, label %loop
exit:
  ret i16 %total
}

; Downwards by two, with a stride that is a value, and one product stored at an address made from it.
define i16 @strided(ptr %to, i16 %stride, i16 %start) {
entry:
  br label %loop
loop:
  %i = phi i16 [%start, %entry], [%next, %loop]
  %scaled = mul i16 %i, %stride
  %at = getelementptr i16, ptr %to, i16 %scaled
  store i16 %scaled, ptr %at
  %next = add i16 %i, -2
  %done = icmp eq i16 %next, -1
  br i1 %done, label %exit, label %loop
exit:
  ret i16 %scaled
}

; The bound is signed and the start negative, so the high byte is not zero.
define i16 @from_below_zero() {
entry:
  br label %loop
loop:
  %i = phi i16 [-300, %entry], [%next, %loop]
  %sum = phi i16 [0, %entry], [%total, %loop]
  %high = ashr i16 %i, 8
  %total = add i16 %sum, %high
  %next = add i16 %i, 100
  %again = icmp slt i16 %next, 50
  br i1 %again, label %loop, label %exit
exit:
  ret i16 %total
}
