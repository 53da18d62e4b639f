; Conversions between integers and `x86_fp80`, whose 64 bits hold any of them exactly.

define i64 @less_a_half(i64 %n) {
  %x = uitofp i64 %n to x86_fp80
  %less = fsub x86_fp80 %x, 0xK3FFE8000000000000000
  %back = fptoui x86_fp80 %less to i64
  ret i64 %back
}

define i32 @third_unsigned(i32 %n) {
  %x = uitofp i32 %n to x86_fp80
  %third = fdiv x86_fp80 %x, 0xK4000C000000000000000
  %back = fptoui x86_fp80 %third to i32
  ret i32 %back
}

define i32 @third_signed(i32 %n) {
  %x = sitofp i32 %n to x86_fp80
  %third = fdiv x86_fp80 %x, 0xK4000C000000000000000
  %back = fptosi x86_fp80 %third to i32
  ret i32 %back
}
