; The routines of libgcc whose conventions are not C's, so that objects from llc and avr-gcc link without it. Each
; destroys no more than its callers assume.

;;; __udivmodqi4
	; r24 / r22: quotient r24, remainder r25.
	jmp __spillc_udivrem8

;;; __divmodqi4
	jmp __spillc_sdivrem8

;;; __udivmodhi4 __divmodhi4
	; r25:r24 / r23:r22: quotient r23:r22, remainder r25:r24. It may destroy r21 and X.
	mov r26, r20
	call __spillc_{sign}divrem16
	movw r22, r24
	movw r24, r20
	mov r20, r26
	ret

;;; __udivmodsi4 __divmodsi4
	; r25:r22 / r21:r18: quotient r21:r18, remainder r25:r22. It may destroy X and Z.
	call __spillc_{sign}divrem32
	movw r18, r22
	movw r20, r24
	movw r22, r26
	movw r24, r30
	ret

;;; __mulqi3
	; Of the registers above r22 it may destroy only the result.
	mov __tmp_reg__, r25
	call __spillc_shift_mul8
	mov r24, r25
	mov r25, __tmp_reg__
	ret

;;; __mulhi3
	; It may destroy r21 to r23.
	mov __tmp_reg__, r20
	call __spillc_shift_mul16
	movw r24, r20
	mov r20, __tmp_reg__
	ret

;;; __mulsi3
	call __spillc_shift_mul32
	movw r22, r26
	movw r24, r30
	ret

;;; __usmulhisi3 {mul}
	; X, which is signed, times r19:r18.
	call __umulhisi3
	sbrs r27, 7
	ret
	sub r25:r24, r19:r18
	ret

;;; __muluhisi3 {mul}
	; X times r21:r18.
	call __umulhisi3
	mul r26, r21
	add r25, r0
	mul r27, r20
	add r25, r0
	mul r26, r20
	add r25:r24, r1:r0
	clr r1
	ret

;;; __mulohisi3 {mul}
	; X is extended with ones.
	call __muluhisi3
	sub r25:r24, r19:r18
	ret

;;; __mulshisi3 {mul}
	tst r27
	brmi 1f
	jmp __muluhisi3
1:	jmp __mulohisi3

;;; __tablejump2__ {lpmx}
	; Z is the word address of an entry, which goes on in r24 where there are three bytes.
	lsl r31:r30
	.if {elpmx}
	.if {eind} == 0
	clr r24
	.endif
	rol r24
	out __RAMPZ__, r24
	elpm r0, Z+
	elpm r31, Z
	.if {rampd}
	out __RAMPZ__, r1
	.endif
	.else
	lpm r0, Z+
	lpm r31, Z
	.endif
	mov r30, r0
	ijmp
