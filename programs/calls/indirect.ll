; Calls and jumps through tables of code addresses.

@operations = constant [3 x ptr] [ptr @double, ptr @negate, ptr @outside]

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
  %at = getelementptr ptr, ptr @operations, i16 %index
  %operation = load volatile ptr, ptr %at
  %once = call i16 %operation(i16 %x)
  %twice = call i16 %operation(i16 %once)
  ret i16 %twice
}

@labels = constant [3 x ptr] [
  ptr blockaddress(@interpret, %halt),
  ptr blockaddress(@interpret, %increment),
  ptr blockaddress(@interpret, %triple)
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
  %at = getelementptr ptr, ptr @labels, i8 %opcode
  %label = load ptr, ptr %at
  indirectbr ptr %label, [label %halt, label %increment, label %triple]
increment:
  %more = add i16 %value, 1
  br label %fetch
triple:
  %tripled = mul i16 %value, 3
  br label %fetch
halt:
  ret i16 %value
}
