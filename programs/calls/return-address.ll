; A function called twice from one place sees one return address, and from another place another.

@seen = global i8 0

define i64 @caller() noinline {
  store volatile i8 1, ptr @seen
  %address = call ptr @llvm.returnaddress(i32 0)
  %bits = ptrtoint ptr %address to i64
  ret i64 %bits
}

define i64 @one_place() noinline {
  %bits = notail call i64 @caller()
  store volatile i8 2, ptr @seen
  ret i64 %bits
}

; Returns 1 for the first comparison and 2 for the second.
define i8 @compare_places() {
  %first = call i64 @one_place()
  %again = call i64 @one_place()
  %other = call i64 @caller()
  %same = icmp eq i64 %first, %again
  %differs = icmp ne i64 %first, %other
  %one = zext i1 %same to i8
  %two = select i1 %differs, i8 2, i8 0
  %both = or i8 %one, %two
  ret i8 %both
}

declare ptr @llvm.returnaddress(i32)
