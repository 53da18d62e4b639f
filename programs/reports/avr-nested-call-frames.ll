; A 64-bit product or quotient, which is itself a call of a helper, is an argument of a call that needs the stack.

declare void @record(i64, i64, i64)

define void @record_product(i64 %a, i64 %b, i1 zeroext %wanted) {
entry:
  %both = or i64 %a, %b
  br i1 %wanted, label %report, label %done
report:
  %product = mul i64 %both, %a
  call void @record(i64 %b, i64 %product, i64 %both)
  br label %done
done:
  ret void
}

; Here the helpers' results are the arguments that go on the stack.
define void @record_division(i64 %a, i64 %b) {
  %quotient = udiv i64 %a, %b
  %remainder = urem i64 %a, %b
  call void @record(i64 %a, i64 %remainder, i64 %quotient)
  ret void
}
