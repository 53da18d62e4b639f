; Pointers that are both stored and stored through. Only Y and Z take a displacement, and a frame takes Y, so an
; allocator that confines a value to the narrowest class of all its uses needs Z twice in one store.

target triple = "avr"

declare ptr @new_node()
declare void @lock()

; Makes a ring of two nodes.
define void @make_ring() {
  %left = call ptr @new_node()
  %right = call ptr @new_node()
  store ptr %left, ptr %right
  store ptr %right, ptr %left
  ret void
}

%queue = type {ptr, ptr}
%entry = type {i8, i8, ptr}

; Starts a queue with one entry: `tail` points at the entry's link field.
define void @start_queue(ptr %queue) {
  %entry = call ptr @new_node()
  %state = getelementptr %entry, ptr %entry, i16 0, i32 1
  %link = getelementptr %entry, ptr %entry, i16 0, i32 2
  %waiter = getelementptr %queue, ptr %queue, i16 0, i32 1
  call void @lock()
  store i8 0, ptr %state
  store ptr %link, ptr %queue
  store ptr null, ptr %waiter
  ret void
}
