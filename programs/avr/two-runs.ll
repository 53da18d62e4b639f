; With Y on the frame, a copy between two pointers has to walk one of them with X, and step it back for what follows.
define ptr @copy(ptr %to, ptr %from) {
  %kept = alloca i8
  store volatile i8 0, ptr %kept
  %start = getelementptr i8, ptr %from, i16 3
  call void @llvm.memcpy.p0.p0.i16(ptr %to, ptr %start, i16 12, i1 false)
  store i8 0, ptr %from
  ret ptr %to
}

declare void @llvm.memcpy.p0.p0.i16(ptr, ptr, i16, i1)
