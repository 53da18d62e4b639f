; Inline and module assembly, written as C libraries for AVR write it.

target triple = "avr"

module asm ".text"
module asm ".global halve"
module asm "halve: lsr r25"
module asm "  ror r24"
module asm "  ret"

declare i16 @halve(i16)

define i16 @quarter(i16 %x) {
  %half = call i16 @halve(i16 %x)
  %quarter = call i16 @halve(i16 %half)
  ret i16 %quarter
}

define i8 @swap_and_mask(i8 %x) {
  %y = call i8 asm "swap $0\0A\09andi $0, $2", "=d,0,M"(i8 %x, i8 126)
  ret i8 %y
}

define i16 @product(i8 %a, i8 %b) {
  %p = call i16 asm "mul $1, $2\0A\09movw $0, r0\0A\09clr __zero_reg__", "=r,r,r"(i8 %a, i8 %b)
  ret i16 %p
}

@words = addrspace(1) constant [2 x i16] [i16 4660, i16 -21555]

define i16 @read_flash(i16 %index) {
  %at = getelementptr i16, ptr addrspace(1) @words, i16 %index
  %address = ptrtoint ptr addrspace(1) %at to i16
  %both = call {i16, i16} asm "lpm ${0:A}, Z+\0A\09lpm ${0:B}, Z", "=r,=z,1"(i16 %address)
  %word = extractvalue {i16, i16} %both, 0
  ret i16 %word
}

; Four cycles a round, less one for the last branch.
define void @delay(i16 %rounds) {
  %spent = call i16 asm sideeffect "1: sbiw $0, 1\0A\09brne 1b", "=w,0"(i16 %rounds)
  ret void
}
