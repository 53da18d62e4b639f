; Variadic callers and callees, with enough arguments to leave the registers.

; Reads `count` pairs of an i64 and a double, and adds up their products.
define i64 @dot(i32 %count, ...) noinline {
entry:
  %list = alloca [4 x i64], align 8
  call void @llvm.va_start(ptr %list)
  br label %next
next:
  %left = phi i32 [%count, %entry], [%fewer, %next]
  %total = phi i64 [0, %entry], [%sum, %next]
  %a = va_arg ptr %list, i64
  %real = va_arg ptr %list, double
  %b = fptosi double %real to i64
  %product = mul i64 %a, %b
  %sum = add i64 %total, %product
  %fewer = sub i32 %left, 1
  %more = icmp ne i32 %fewer, 0
  br i1 %more, label %next, label %done
done:
  call void @llvm.va_end(ptr %list)
  ret i64 %sum
}

define i64 @dot_of_first(i32 %count) {
  %sum = call i64 (i32, ...) @dot(i32 %count,
      i64 1, double 1.0, i64 10, double 2.0, i64 100, double 3.0, i64 1000, double 4.0,
      i64 10000, double 5.0, i64 100000, double 6.0, i64 1000000, double 7.0,
      i64 10000000, double 8.0, i64 100000000, double 9.0, i64 1000000000, double 10.0)
  ret i64 %sum
}

; Reads the first argument twice: from the list and from a copy of it.
define i32 @square(i8 zeroext %unused, ...) noinline {
  %list = alloca [4 x i64], align 8
  %copy = alloca [4 x i64], align 8
  call void @llvm.va_start(ptr %list)
  call void @llvm.va_copy(ptr %copy, ptr %list)
  %a = va_arg ptr %list, i32
  %b = va_arg ptr %copy, i32
  call void @llvm.va_end(ptr %copy)
  call void @llvm.va_end(ptr %list)
  %product = mul i32 %a, %b
  ret i32 %product
}

define i32 @call_square(i32 %x) {
  %product = call i32 (i8, ...) @square(i8 zeroext 0, i32 signext %x, i32 signext 5)
  ret i32 %product
}

declare void @llvm.va_start(ptr)
declare void @llvm.va_copy(ptr, ptr)
declare void @llvm.va_end(ptr)
