; Locals that need more alignment than the stack has. Each function returns the low bits of an address, plus what it
; stored there.

@address = global ptr null

define i16 @fixed(i16 %x) {
  %odd = alloca i8
  %local = alloca i16, align 64
  store volatile i8 1, ptr %odd
  store volatile i16 %x, ptr %local
  %result = call i16 @misalignment_plus_contents(ptr %local)
  ret i16 %result
}

define i16 @fixed_and_dynamic(i16 %size, i16 %x) {
  %local = alloca i16, align 64
  store volatile i16 %x, ptr %local
  %block = alloca i16, i16 %size, align 64
  store volatile i16 1000, ptr %block
  %a = call i16 @misalignment_plus_contents(ptr %local)
  %b = call i16 @misalignment_plus_contents(ptr %block)
  %result = add i16 %a, %b
  ret i16 %result
}

define i16 @misalignment_plus_contents(ptr %at) noinline {
  store volatile ptr %at, ptr @address
  %seen = load volatile ptr, ptr @address
  %bits = ptrtoint ptr %seen to i16
  %low = and i16 %bits, 63
  %contents = load i16, ptr %seen
  %sum = add i16 %low, %contents
  ret i16 %sum
}
