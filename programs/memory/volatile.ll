; Volatile accesses happen once each, in order and at their own addresses.

define void @strobe(ptr %port) {
  %data = getelementptr i8, ptr %port, i16 1
  store volatile i8 1, ptr %port
  store volatile i8 85, ptr %data
  store volatile i8 1, ptr %port
  store volatile i8 0, ptr %port
  ret void
}

; The sum beside the load is not a step of its pointer, and must not become a post-increment.
define ptr @read_then_offset(ptr %from, ptr %other, ptr %to) {
  %byte = load volatile i8, ptr %from
  %next = getelementptr i8, ptr %other, i16 1
  store volatile i8 %byte, ptr %to
  %again = load volatile i8, ptr %from
  store volatile i8 %again, ptr %next
  ret ptr %next
}
