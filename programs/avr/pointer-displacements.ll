; Fields whose first byte is within the 63 that LDD and STD can add, and whose last is not.

target triple = "avr"

define i16 @exchange_at_62(ptr %record, i16 %new) {
  %field = getelementptr i8, ptr %record, i16 62
  %old = load i16, ptr %field, align 1
  store i16 %new, ptr %field, align 1
  ret i16 %old
}

define i16 @exchange_at_63(ptr %record, i16 %new) {
  %field = getelementptr i8, ptr %record, i16 63
  %old = load i16, ptr %field, align 1
  store i16 %new, ptr %field, align 1
  ret i16 %old
}

define i32 @exchange_at_61(ptr %record, i32 %new) {
  %field = getelementptr i8, ptr %record, i16 61
  %old = load i32, ptr %field, align 1
  store i32 %new, ptr %field, align 1
  ret i32 %old
}

define i64 @exchange_at_60(ptr %record, i64 %new) {
  %field = getelementptr i8, ptr %record, i16 60
  %old = load i64, ptr %field, align 1
  store i64 %new, ptr %field, align 1
  ret i64 %old
}
