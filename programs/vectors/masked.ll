; Masked accesses, whose other lanes may lie outside any object, and a long vector cast to an integer's parts.

declare <4 x i16> @llvm.masked.load.v4i16.p0(ptr, i32, <4 x i1>, <4 x i16>)
declare void @llvm.masked.store.v4i16.p0(<4 x i16>, ptr, i32, <4 x i1>)
declare <4 x i16> @llvm.vector.reverse.v4i16(<4 x i16>)

; Reads the first `count` words, fills up with 9, and writes the first `count` of the reverse.
define void @reverse_tail(ptr %words, i8 %count) {
  %one = insertelement <4 x i8> poison, i8 %count, i32 0
  %all = shufflevector <4 x i8> %one, <4 x i8> poison, <4 x i32> zeroinitializer
  %mask = icmp ult <4 x i8> <i8 0, i8 1, i8 2, i8 3>, %all
  %read = call <4 x i16> @llvm.masked.load.v4i16.p0(ptr %words, i32 2, <4 x i1> %mask, <4 x i16> <i16 9, i16 9, i16 9, i16 9>)
  %reverse = call <4 x i16> @llvm.vector.reverse.v4i16(<4 x i16> %read)
  call void @llvm.masked.store.v4i16.p0(<4 x i16> %reverse, ptr %words, i32 2, <4 x i1> %mask)
  ret void
}

; A cast means storing and loading again, so this is byte `index` in memory on any target.
define i8 @byte_of(ptr %words, i8 %index) {
  %wide = load <5 x i32>, ptr %words, align 1
  %bytes = bitcast <5 x i32> %wide to <20 x i8>
  %byte = extractelement <20 x i8> %bytes, i8 %index
  ret i8 %byte
}
