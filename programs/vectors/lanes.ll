; Fixed vectors: arithmetic, shuffles, masks, reductions, and a call that passes and returns them.

define void @multiply_add(ptr %out, ptr %left, ptr %right) {
  %a = load <4 x i32>, ptr %left, align 4
  %b = load <4 x i32>, ptr %right, align 4
  %product = mul <4 x i32> %a, %b
  %result = add <4 x i32> %product, <i32 1, i32 2, i32 3, i32 4>
  store <4 x i32> %result, ptr %out, align 4
  ret void
}

define void @smaller_reversed(ptr %out, ptr %left, ptr %right) {
  %a = load <4 x i32>, ptr %left, align 4
  %b = load <4 x i32>, ptr %right, align 4
  %less = icmp slt <4 x i32> %a, %b
  %least = select <4 x i1> %less, <4 x i32> %a, <4 x i32> %b
  %result = shufflevector <4 x i32> %least, <4 x i32> %b, <4 x i32> <i32 3, i32 2, i32 1, i32 4>
  store <4 x i32> %result, ptr %out, align 4
  ret void
}

define i16 @sum_bytes(ptr %from) {
  %bytes = load <8 x i8>, ptr %from, align 1
  %words = zext <8 x i8> %bytes to <8 x i16>
  %sum = call i16 @llvm.vector.reduce.add.v8i16(<8 x i16> %words)
  ret i16 %sum
}

define i8 @exchange_lane(ptr %at, i8 %lane, i8 %new) {
  %before = load <8 x i8>, ptr %at, align 1
  %old = extractelement <8 x i8> %before, i8 %lane
  %after = insertelement <8 x i8> %before, i8 %new, i8 %lane
  store <8 x i8> %after, ptr %at, align 1
  ret i8 %old
}

; Lane 0 is the lowest bit on little-endian targets, and the highest on s390x.
define i8 @sign_mask(ptr %from) {
  %bytes = load <8 x i8>, ptr %from, align 1
  %negative = icmp slt <8 x i8> %bytes, zeroinitializer
  %mask = bitcast <8 x i1> %negative to i8
  ret i8 %mask
}

define <2 x float> @scale(<2 x float> %point, <2 x float> %by) noinline {
  %scaled = fmul <2 x float> %point, %by
  ret <2 x float> %scaled
}

define void @scale_in_place(ptr %at) {
  %point = load <2 x float>, ptr %at, align 4
  %scaled = call <2 x float> @scale(<2 x float> %point, <2 x float> <float 2.0, float -0.5>)
  store <2 x float> %scaled, ptr %at, align 4
  ret void
}

declare i16 @llvm.vector.reduce.add.v8i16(<8 x i16>)
