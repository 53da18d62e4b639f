; Every relocation that GNU as writes for AVR, against symbols that avr_symbols.s defines.
	.section .vectors,"ax",@progbits
	.global	__vectors
__vectors:
	jmp	far
	.text
	.global	back
back:	breq	near
	rjmp	near
	rcall	near
	call	far
	ldi	r16, lo8(variable+0x1234)
	ldi	r17, hi8(variable+0x1234)
	ldi	r18, hh8(far)
	ldi	r19, hhi8(wide)
	subi	r20, lo8(-(variable))
	sbci	r21, hi8(-(variable))
	sbci	r22, hh8(-(far))
	sbci	r23, hhi8(-(wide))
	ldi	r24, pm_lo8(far)
	ldi	r25, pm_hi8(far)
	ldi	r26, pm_hh8(far)
	subi	r27, pm_lo8(-(far))
	sbci	r28, pm_hi8(-(far))
	sbci	r29, pm_hh8(-(far))
	ldi	r30, lo8(gs(far))
	ldi	r31, hi8(gs(far))
	ldi	r16, small
	ldd	r0, Y+small
	std	Z+small, r31
	adiw	r30, small
	in	r5, small
	sbi	tiny, 7
	lds	r1, zeroed+1
	sts	__bss_end, r2
	lds	r3, __data_load_start
	lds	r4, __heap_start
	.data
	.word	variable, gs(far), constant
	.long	far
	.byte	small, lo8(far), hi8(far), hlo8(far)
