; A whole program with initial data, zeroed data, a helper and output. It prints "142857" and exits with 7.

@million = global i64 1000000
@zero = global i64 0
@digits = global [7 x i8] zeroinitializer

declare void @puts(ptr)

define i32 @main() {
entry:
  %million = load volatile i64, ptr @million
  %zero = load volatile i64, ptr @zero
  %seven = add i64 %zero, 7
  %quotient = udiv i64 %million, %seven
  br label %digit
digit:
  %rest = phi i64 [%quotient, %entry], [%tens, %digit]
  %place = phi i16 [5, %entry], [%before, %digit]
  %tens = udiv i64 %rest, 10
  %ones = urem i64 %rest, 10
  %byte = trunc i64 %ones to i8
  %character = add i8 %byte, 48
  %at = getelementptr i8, ptr @digits, i16 %place
  store i8 %character, ptr %at
  %before = sub i16 %place, 1
  %more = icmp ne i64 %tens, 0
  br i1 %more, label %digit, label %done
done:
  call void @puts(ptr @digits)
  %status = trunc i64 %seven to i32
  ret i32 %status
}
