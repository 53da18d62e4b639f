; Twelve integers of mixed widths, and ten doubles among integers: more than any target passes in registers.

declare void @take(i8 zeroext, i32 zeroext, i16 zeroext, i64, i8 zeroext, i64, i16 zeroext, i32 zeroext, i8 zeroext, i16 zeroext, i64, i32 zeroext)

define i64 @receive(i8 zeroext %a0, i32 zeroext %a1, i16 zeroext %a2, i64 %a3, i8 zeroext %a4, i64 %a5, i16 zeroext %a6, i32 zeroext %a7, i8 zeroext %a8, i16 zeroext %a9, i64 %a10, i32 zeroext %a11) {
  %w0 = zext i8 %a0 to i64
  %w1 = zext i32 %a1 to i64
  %w2 = zext i16 %a2 to i64
  %w4 = zext i8 %a4 to i64
  %w6 = zext i16 %a6 to i64
  %w7 = zext i32 %a7 to i64
  %w8 = zext i8 %a8 to i64
  %w9 = zext i16 %a9 to i64
  %w11 = zext i32 %a11 to i64
  %scaled1 = mul i64 %w0, 31
  %hash1 = add i64 %scaled1, %w1
  %scaled2 = mul i64 %hash1, 31
  %hash2 = add i64 %scaled2, %w2
  %scaled3 = mul i64 %hash2, 31
  %hash3 = add i64 %scaled3, %a3
  %scaled4 = mul i64 %hash3, 31
  %hash4 = add i64 %scaled4, %w4
  %scaled5 = mul i64 %hash4, 31
  %hash5 = add i64 %scaled5, %a5
  %scaled6 = mul i64 %hash5, 31
  %hash6 = add i64 %scaled6, %w6
  %scaled7 = mul i64 %hash6, 31
  %hash7 = add i64 %scaled7, %w7
  %scaled8 = mul i64 %hash7, 31
  %hash8 = add i64 %scaled8, %w8
  %scaled9 = mul i64 %hash8, 31
  %hash9 = add i64 %scaled9, %w9
  %scaled10 = mul i64 %hash9, 31
  %hash10 = add i64 %scaled10, %a10
  %scaled11 = mul i64 %hash10, 31
  %hash11 = add i64 %scaled11, %w11
  ret i64 %hash11
}

; Arguments trade places between registers and the stack.
define void @permute(i8 zeroext %a0, i32 zeroext %a1, i16 zeroext %a2, i64 %a3, i8 zeroext %a4, i64 %a5, i16 zeroext %a6, i32 zeroext %a7, i8 zeroext %a8, i16 zeroext %a9, i64 %a10, i32 zeroext %a11) {
  call void @take(i8 zeroext %a4, i32 zeroext %a7, i16 zeroext %a9, i64 %a10, i8 zeroext %a8, i64 %a3, i16 zeroext %a2, i32 zeroext %a11, i8 zeroext %a0, i16 zeroext %a6, i64 %a5, i32 zeroext %a1)
  ret void
}

define void @permute_in_tail_position(i8 zeroext %a0, i32 zeroext %a1, i16 zeroext %a2, i64 %a3, i8 zeroext %a4, i64 %a5, i16 zeroext %a6, i32 zeroext %a7, i8 zeroext %a8, i16 zeroext %a9, i64 %a10, i32 zeroext %a11) {
  tail call void @take(i8 zeroext %a4, i32 zeroext %a7, i16 zeroext %a9, i64 %a10, i8 zeroext %a8, i64 %a3, i16 zeroext %a2, i32 zeroext %a11, i8 zeroext %a0, i16 zeroext %a6, i64 %a5, i32 zeroext %a1)
  ret void
}

define double @polynomial(i16 signext %x, double %c0, double %c1, double %c2, double %c3, double %c4, double %c5, double %c6, double %c7, double %c8, double %c9, i8 signext %bias) {
  %at = sitofp i16 %x to double
  %scaled1 = fmul double %c0, %at
  %sum1 = fadd double %scaled1, %c1
  %scaled2 = fmul double %sum1, %at
  %sum2 = fadd double %scaled2, %c2
  %scaled3 = fmul double %sum2, %at
  %sum3 = fadd double %scaled3, %c3
  %scaled4 = fmul double %sum3, %at
  %sum4 = fadd double %scaled4, %c4
  %scaled5 = fmul double %sum4, %at
  %sum5 = fadd double %scaled5, %c5
  %scaled6 = fmul double %sum5, %at
  %sum6 = fadd double %scaled6, %c6
  %scaled7 = fmul double %sum6, %at
  %sum7 = fadd double %scaled7, %c7
  %scaled8 = fmul double %sum7, %at
  %sum8 = fadd double %scaled8, %c8
  %scaled9 = fmul double %sum8, %at
  %sum9 = fadd double %scaled9, %c9
  %offset = sitofp i8 %bias to double
  %result = fadd double %sum9, %offset
  ret double %result
}
