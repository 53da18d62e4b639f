; A stack argument lies behind the return address, which has three bytes on devices with over 128 KiB of flash.

define i32 @third(i64 %a, i64 %b, i32 %c) {
  ret i32 %c
}
