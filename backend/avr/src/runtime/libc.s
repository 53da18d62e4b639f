; The parts of the C library that cannot be written in IR.

;;; setjmp _setjmp
	; The buffer is avr-libc's: the saved registers, Y, SP, SREG and the return address.
	movw r26, r24
	.if {reduced}
	.irp reg, r18, r19, r28, r29
	st X+, \reg
	.endr
	.else
	.irp reg, r2, r3, r4, r5, r6, r7, r8, r9, r10, r11, r12, r13, r14, r15, r16, r17, r28, r29
	st X+, \reg
	.endr
	.endif
	.if {eind}
	pop r23
	.endif
	pop r31
	pop r30
	in r24, __SP_L__
	st X+, r24
	.if {sph}
	in r24, __SP_H__
	.endif
	st X+, r24
	in r24, __SREG__
	st X+, r24
	st X+, r30
	st X+, r31
	push r30
	push r31
	.if {eind}
	st X+, r23
	push r23
	.endif
	clr r24
	clr r25
	ret

;;; longjmp _longjmp
	movw r26, r24
	movw r24, r22
	; Zero becomes one.
	cpi r24, 1
	cpc r25, __zero_reg__
	adc r24, __zero_reg__
	.if {reduced}
	.irp reg, r18, r19, r28, r29
	ld \reg, X+
	.endr
	.else
	.irp reg, r2, r3, r4, r5, r6, r7, r8, r9, r10, r11, r12, r13, r14, r15, r16, r17, r28, r29
	ld \reg, X+
	.endr
	.endif
	ld r20, X+
	ld r21, X+
	ld __tmp_reg__, X+
	ld r30, X+
	ld r31, X+
	.if {eind}
	ld r23, X+
	.endif
	cli
	out __SP_L__, r20
	.if {sph}
	out __SP_H__, r21
	.endif
	out __SREG__, __tmp_reg__
	push r30
	push r31
	.if {eind}
	push r23
	.endif
	ret

;;; _exit
	; The status stays in r25:r24. Hardware skips the word after CPSE, which avrtest takes as a request to exit, and then
	; sleeps or spins for ever with interrupts off, which is how simavr and avr-libc end.
	cli
	cpse r30, r30
	.word 0xffff
	sleep
	.weak __stop_program
__stop_program:	rjmp .-2
