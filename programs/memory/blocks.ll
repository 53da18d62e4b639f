; The memory intrinsics, with constant and variable lengths.

define void @copy_13(ptr %to, ptr %from) {
  call void @llvm.memcpy.p0.p0.i16(ptr %to, ptr %from, i16 13, i1 false)
  ret void
}

define void @move_11(ptr %to, ptr %from) {
  call void @llvm.memmove.p0.p0.i16(ptr %to, ptr %from, i16 11, i1 false)
  ret void
}

define void @move(ptr %to, ptr %from, i16 %count) {
  call void @llvm.memmove.p0.p0.i16(ptr %to, ptr %from, i16 %count, i1 false)
  ret void
}

define void @fill_7(ptr %to, i8 %byte) {
  call void @llvm.memset.p0.i16(ptr %to, i8 %byte, i16 7, i1 false)
  ret void
}

define void @fill_300(ptr %to, i8 %byte) {
  call void @llvm.memset.p0.i16(ptr %to, i8 %byte, i16 300, i1 false)
  ret void
}

declare void @llvm.memcpy.p0.p0.i16(ptr, ptr, i16, i1)
declare void @llvm.memmove.p0.p0.i16(ptr, ptr, i16, i1)
declare void @llvm.memset.p0.i16(ptr, i8, i16, i1)
