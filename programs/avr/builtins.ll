; What clang leaves of avr-libc's headers: calls of GCC's built-in functions, and `r` in place of the constraint `p`.

@table = addrspace(1) constant [4 x i8] c"\0A\14\1E\28"

declare void @__builtin_avr_delay_cycles(i32)
declare void @__builtin_avr_nops(i32)
declare void @__builtin_avr_cli()
declare i8 @__builtin_avr_swap(i8)
declare i16 @__builtin_avr_fmuls(i8, i8)
declare i16 @llvm.read_register.i16(metadata)

define void @wait_0() {
  call void @__builtin_avr_delay_cycles(i32 0)
  ret void
}

define void @wait_1() {
  call void @__builtin_avr_delay_cycles(i32 1)
  ret void
}

define void @wait_6() {
  call void @__builtin_avr_delay_cycles(i32 6)
  ret void
}

define void @wait_7() {
  call void @__builtin_avr_delay_cycles(i32 7)
  ret void
}

define void @wait_8() {
  call void @__builtin_avr_delay_cycles(i32 8)
  ret void
}

define void @wait_768() {
  call void @__builtin_avr_delay_cycles(i32 768)
  ret void
}

define void @wait_770() {
  call void @__builtin_avr_delay_cycles(i32 770)
  ret void
}

define void @wait_771() {
  call void @__builtin_avr_delay_cycles(i32 771)
  ret void
}

define void @wait_160000() {
  call void @__builtin_avr_delay_cycles(i32 160000)
  ret void
}

define void @wait_262148() {
  call void @__builtin_avr_delay_cycles(i32 262148)
  ret void
}

define void @wait_262149() {
  call void @__builtin_avr_delay_cycles(i32 262149)
  ret void
}

define void @wait_100000000() {
  call void @__builtin_avr_delay_cycles(i32 100000000)
  ret void
}

define i32 @wait_holding(i32 %kept) {
  call void @__builtin_avr_delay_cycles(i32 1000000)
  ret i32 %kept
}

define void @idle() {
  call void @__builtin_avr_cli()
  call void @__builtin_avr_nops(i32 9)
  ret void
}

define i16 @scale(i8 %a, i8 %b) {
  %swapped = call i8 @__builtin_avr_swap(i8 %a)
  %product = call i16 @__builtin_avr_fmuls(i8 %swapped, i8 %b)
  ret i16 %product
}

define i8 @read_far(i32 %index) {
  %start = call i32 asm sideeffect "ldi ${0:A}, lo8($1)\0Aldi ${0:B}, hi8($1)\0Aldi ${0:C}, hh8($1)\0Aclr ${0:D}", "=d,r"(ptr addrspace(1) @table)
  %address = add i32 %start, %index
  %byte = call i8 asm sideeffect "out $2, ${1:C}\0Amovw r30, $1\0Aelpm $0, Z+", "=r,r,I,~{r30},~{r31}"(i32 %address, i16 59)
  ret i8 %byte
}

define i1 @knows_sp() {
  %named = call i16 @llvm.read_register.i16(metadata !{!"sp"})
  %mapped = load volatile i16, ptr inttoptr (i16 93 to ptr)
  %same = icmp eq i16 %named, %mapped
  ret i1 %same
}
