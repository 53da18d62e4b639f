; avr-libc's routines that take their text from flash.

@format = addrspace(1) constant [13 x i8] c"%S|%4d|%.2S!\00"
@word = addrspace(1) constant [6 x i8] c"flash\00"

declare i16 @sprintf_P(ptr, ptr addrspace(1), ...)
declare i16 @puts_P(ptr addrspace(1))
declare ptr @strcpy_P(ptr, ptr addrspace(1))
declare ptr @strcat_P(ptr, ptr addrspace(1))
declare ptr @memcpy_P(ptr, ptr addrspace(1), i16)
declare i16 @strcmp_P(ptr, ptr addrspace(1))

define i16 @formats(ptr %text) {
  %length = call i16 (ptr, ptr addrspace(1), ...) @sprintf_P(ptr %text, ptr addrspace(1) @format, ptr addrspace(1) @word, i16 -42, ptr addrspace(1) @word)
  call i16 @puts_P(ptr addrspace(1) @word)
  ret i16 %length
}

define i16 @copies(ptr %text) {
  call ptr @strcpy_P(ptr %text, ptr addrspace(1) @word)
  %order = call i16 @strcmp_P(ptr %text, ptr addrspace(1) @word)
  call ptr @strcat_P(ptr %text, ptr addrspace(1) @word)
  call ptr @memcpy_P(ptr %text, ptr addrspace(1) @format, i16 2)
  ret i16 %order
}
