; Data in flash, read with LPM.

target triple = "avr"

@squares = addrspace(1) constant [8 x i16] [i16 0, i16 100, i16 400, i16 900, i16 1600, i16 2500, i16 3600, i16 4900]
@greeting = addrspace(1) constant [6 x i8] c"hello\00"

define i16 @square(i16 %index) {
  %at = getelementptr i16, ptr addrspace(1) @squares, i16 %index
  %value = load i16, ptr addrspace(1) %at
  ret i16 %value
}

define void @greet(ptr %buffer) {
entry:
  br label %copy
copy:
  %from = phi ptr addrspace(1) [@greeting, %entry], [%from.next, %copy]
  %to = phi ptr [%buffer, %entry], [%to.next, %copy]
  %byte = load i8, ptr addrspace(1) %from
  store i8 %byte, ptr %to
  %from.next = getelementptr i8, ptr addrspace(1) %from, i16 1
  %to.next = getelementptr i8, ptr %to, i16 1
  %more = icmp ne i8 %byte, 0
  br i1 %more, label %copy, label %done
done:
  ret void
}
