; A timer's 16-bit register latches one byte until the other is written. Classic cores need the high byte first, and
; XMEGA the low byte.

target triple = "avr"

define void @set_compare(ptr %register, i16 %ticks) {
  store volatile i16 %ticks, ptr %register, align 1
  ret void
}
