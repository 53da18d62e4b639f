; General-purpose I/O registers of the ATmega328P. GPIOR0, at 0x3e, is in reach of SBI and CBI, and GPIOR1, at 0x4a,
; of IN and OUT.

target triple = "avr"

define i8 @set_and_clear(i8 %start) {
  store volatile i8 %start, ptr inttoptr (i16 62 to ptr)
  %first = load volatile i8, ptr inttoptr (i16 62 to ptr)
  %set = or i8 %first, 32
  store volatile i8 %set, ptr inttoptr (i16 62 to ptr)
  %second = load volatile i8, ptr inttoptr (i16 62 to ptr)
  %cleared = and i8 %second, -2
  store volatile i8 %cleared, ptr inttoptr (i16 62 to ptr)
  %result = load volatile i8, ptr inttoptr (i16 62 to ptr)
  ret i8 %result
}

define i8 @echo(i8 %byte) {
  store volatile i8 %byte, ptr inttoptr (i16 74 to ptr)
  %back = load volatile i8, ptr inttoptr (i16 74 to ptr)
  ret i8 %back
}
