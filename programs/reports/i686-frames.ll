; Two ways to return the right value and still corrupt the caller, or the reverse.

target triple = "i686-unknown-linux-gnu"

%range = type {i32, i32, i32}

define i32 @length(ptr byval(%range) align 4 %range) noinline {
  %whole = load %range, ptr %range
  %start = extractvalue %range %whole, 0
  %end = extractvalue %range %whole, 2
  %length = sub i32 %end, %start
  ret i32 %length
}

; It saves every callee-saved register, right where a careless musttail would stage its copy of the argument.
define i32 @busy_length(ptr byval(%range) align 4 %range) noinline {
  call void asm sideeffect "", "~{ebx},~{esi},~{edi},~{ebp}"()
  %length = musttail call i32 @length(ptr byval(%range) align 4 %range)
  ret i32 %length
}

define i32 @measure(ptr %range) {
  %length = call i32 @busy_length(ptr byval(%range) align 4 %range)
  ret i32 %length
}

; The frame is realigned and dynamic, and the assembly takes the registers in which a base pointer or the entry SP
; might be kept. The epilogue must not use EAX to find its way back.
define i32 @realigned(i32 %size) nounwind {
entry:
  %line = alloca i32, align 128
  call void asm sideeffect "", "~{eax},~{ecx},~{edx},~{esi},~{edi}"()
  %empty = icmp eq i32 %size, 0
  br i1 %empty, label %done, label %use
use:
  %block = alloca i8, i32 %size
  store volatile i8 1, ptr %block
  store volatile i32 %size, ptr %line
  br label %done
done:
  ret i32 1234
}
