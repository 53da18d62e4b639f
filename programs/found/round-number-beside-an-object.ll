; The collector must not take these for the addresses of objects.
@wide = global i64 u0x555500000000
@narrow = global i32 u0x78000000
; Nor this, where the object is put in one of the attempts on i686.
@coincidence = global i32 u0x6b9e4012

define i64 @sum(ptr addrspace(1) %object) gc "statepoint-example" {
  %a = load volatile i64, ptr @wide
  %b = load volatile i32, ptr @narrow
  %c = zext i32 %b to i64
  %sum = add i64 %a, %c
  ret i64 %sum
}
