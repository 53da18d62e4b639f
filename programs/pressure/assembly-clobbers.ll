; Empty assembly that ties several values to registers, and that clobbers memory and flags between a comparison and
; its use.

define i16 @launder(i16 %a, i16 %b, i16 %c) {
  %less = icmp ult i16 %a, %b
  %all = call {i16, i16, i16} asm "", "=r,=r,=r,2,0,1"(i16 %a, i16 %b, i16 %c)
  call void asm sideeffect "", "r,~{memory},~{cc}"(i16 %a)
  %first = extractvalue {i16, i16, i16} %all, 0
  %second = extractvalue {i16, i16, i16} %all, 1
  %third = extractvalue {i16, i16, i16} %all, 2
  %chosen = select i1 %less, i16 %first, i16 %second
  %result = sub i16 %chosen, %third
  ret i16 %result
}
