define x86_stdcallcc i32 @callee(fp128 %wide, i32 %a, i32 %b, i32 %c) noinline {
  ret i32 %c
}

define i32 @caller() {
  %last = call x86_stdcallcc i32 @callee(fp128 0xL00000000000000004001000000000000, i32 1, i32 2, i32 3)
  %more = add i32 %last, 1
  ret i32 %more
}
