; Calls and jumps through tables of code addresses, which on AVR count words and live in address space 1.

target triple = "avr"

@operations = constant [3 x ptr addrspace(1)] [ptr addrspace(1) @double, ptr addrspace(1) @negate, ptr addrspace(1) @outside]

declare i16 @outside(i16)

define internal i16 @double(i16 %x) {
  %y = add i16 %x, %x
  ret i16 %y
}

define internal i16 @negate(i16 %x) {
  %y = sub i16 0, %x
  ret i16 %y
}

define i16 @apply(i16 %index, i16 %x) {
  %at = getelementptr ptr addrspace(1), ptr @operations, i16 %index
  %operation = load volatile ptr addrspace(1), ptr %at
  %once = call addrspace(1) i16 %operation(i16 %x)
  %twice = call addrspace(1) i16 %operation(i16 %once)
  ret i16 %twice
}

@labels = constant [3 x ptr addrspace(1)] [
  ptr addrspace(1) blockaddress(@interpret, %halt),
  ptr addrspace(1) blockaddress(@interpret, %increment),
  ptr addrspace(1) blockaddress(@interpret, %triple)
]

; A threaded interpreter. Its values cross edges that cannot be split.
define i16 @interpret(ptr %code, i16 %start) {
entry:
  br label %fetch
fetch:
  %pc = phi ptr [%code, %entry], [%next, %increment], [%next, %triple]
  %value = phi i16 [%start, %entry], [%more, %increment], [%tripled, %triple]
  %opcode = load i8, ptr %pc
  %next = getelementptr i8, ptr %pc, i16 1
  %at = getelementptr ptr addrspace(1), ptr @labels, i8 %opcode
  %label = load ptr addrspace(1), ptr %at
  indirectbr ptr addrspace(1) %label, [label %halt, label %increment, label %triple]
increment:
  %more = add i16 %value, 1
  br label %fetch
triple:
  %tripled = mul i16 %value, 3
  br label %fetch
halt:
  ret i16 %value
}
