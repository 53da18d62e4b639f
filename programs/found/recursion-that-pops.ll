; The frame holds only the arguments, so an inner return leaves SP where the outer call began.
define x86_stdcallcc i32 @down(i32 %depth, i32 %a, i32 %b) noinline {
entry:
  %is_bottom = icmp eq i32 %depth, 0
  br i1 %is_bottom, label %bottom, label %deeper
deeper:
  %less = sub i32 %depth, 1
  %below = call x86_stdcallcc i32 @down(i32 %less, i32 0, i32 0)
  %more = add i32 %below, 1
  ret i32 %more
bottom:
  ret i32 0
}

define i32 @depth() {
  %depth = call x86_stdcallcc i32 @down(i32 3, i32 0, i32 0)
  ret i32 %depth
}
