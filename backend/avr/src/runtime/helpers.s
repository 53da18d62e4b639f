; The helpers that selection calls. `helpers.rs` has their conventions.
;
; A loop of eight steps counts in the zero register: a single bit is shifted up through it, and leaves it zero again.
; A signed division keeps the remainder's sign in T, and the quotient's on the stack.

;;; __spillc_udivrem8
	clr r25
	inc __zero_reg__
1:	lsl r25:r24
	cp r25, r22
	brlo 2f
	sub r25, r22
	inc r24
2:	lsl __zero_reg__
	brne 1b
	ret

;;; __spillc_sdivrem8
	bst r24, 7
	mov __tmp_reg__, r24
	eor __tmp_reg__, r22
	sbrc r24, 7
	neg r24
	sbrc r22, 7
	neg r22
	call __spillc_udivrem8
	sbrc __tmp_reg__, 7
	neg r24
	brtc 1f
	neg r25
1:	ret

;;; __spillc_udivrem16
	clr r21
	inc __zero_reg__
	tst r23
	breq 3f
	; The divisor has two bytes, so the quotient has one.
	mov r20, r25
	clr r25
1:	lsl r21:r20:r24
	cp r21:r20, r23:r22
	brlo 2f
	sub r21:r20, r23:r22
	inc r24
2:	lsl __zero_reg__
	brne 1b
	ret
	; The divisor has one byte, and so has the remainder.
3:	mov r20, r25
	cp r25, r22
	brsh 4f
	clr r25
	rjmp 7f
4:	clr r20
5:	lsl r20:r25
	cp r20, r22
	brlo 6f
	sub r20, r22
	inc r25
6:	lsl __zero_reg__
	brne 5b
	inc __zero_reg__
7:	lsl r20:r24
	brcs 8f
	cp r20, r22
	brlo 9f
8:	sub r20, r22
	inc r24
9:	lsl __zero_reg__
	brne 7b
	ret

;;; __spillc_udivrem16_small
	ldi r20, 16
	mov __tmp_reg__, r20
	clr r20
	clr r21
1:	lsl r21:r20:r25:r24
	cp r21:r20, r23:r22
	brlo 2f
	sub r21:r20, r23:r22
	inc r24
2:	dec __tmp_reg__
	brne 1b
	ret

;;; __spillc_sdivrem16 __spillc_sdivrem16_small
	bst r25, 7
	mov r20, r25
	eor r20, r23
	push r20
	brtc 1f
	neg r25:r24
1:	tst r23
	brpl 2f
	neg r23:r22
2:	call __spillc_udivrem16{size}
	brtc 3f
	neg r21:r20
3:	pop r22
	sbrs r22, 7
	ret
	neg r25:r24
	ret

;;; __spillc_udivrem32
	; The dividend is taken a byte at a time, through the temporary register, which comes back as a byte of the quotient.
	clr r30
	clr r31
	cp r21:r20, r30:r30
	brne 5f
	movw r26, r30
	mov __tmp_reg__, r25
	rcall 1f
	mov r25, __tmp_reg__
	mov __tmp_reg__, r24
	rcall 1f
	mov r24, __tmp_reg__
	mov __tmp_reg__, r23
	rcall 1f
	mov r23, __tmp_reg__
	mov __tmp_reg__, r22
	rcall 1f
	mov r22, __tmp_reg__
	ret
	; One byte by a divisor of two. If the divisor does not go, the byte just joins the remainder.
1:	cp r27:r26:__tmp_reg__, r30:r19:r18
	brsh 1f
	mov r27, r26
	mov r26, __tmp_reg__
	clr __tmp_reg__
	ret
1:	inc __zero_reg__
2:	lsl r27:r26:__tmp_reg__
	brcs 3f
	cp r27:r26, r19:r18
	brlo 4f
3:	sub r27:r26, r19:r18
	inc __tmp_reg__
4:	lsl __zero_reg__
	brne 2b
	ret
	; The divisor has three bytes or four, so the quotient has two.
5:	movw r26, r24
	movw r24, r30
	mov __tmp_reg__, r23
	rcall 6f
	mov r23, __tmp_reg__
	mov __tmp_reg__, r22
	rcall 6f
	mov r22, __tmp_reg__
	ret
6:	cp r30:r27:r26:__tmp_reg__, r21:r20:r19:r18
	brsh 7f
	mov r31, r30
	mov r30, r27
	mov r27, r26
	mov r26, __tmp_reg__
	clr __tmp_reg__
	ret
7:	inc __zero_reg__
8:	lsl r31:r30:r27:r26:__tmp_reg__
	cp r31:r30:r27:r26, r21:r20:r19:r18
	brlo 9f
	sub r31:r30:r27:r26, r21:r20:r19:r18
	inc __tmp_reg__
9:	lsl __zero_reg__
	brne 8b
	ret

;;; __spillc_udivrem32_small
	ldi r26, 32
	mov __tmp_reg__, r26
	clr r26
	clr r27
	movw r30, r26
1:	lsl r31:r30:r27:r26:r25:r24:r23:r22
	cp r31:r30:r27:r26, r21:r20:r19:r18
	brlo 2f
	sub r31:r30:r27:r26, r21:r20:r19:r18
	inc r22
2:	dec __tmp_reg__
	brne 1b
	ret

;;; __spillc_sdivrem32 __spillc_sdivrem32_small
	bst r25, 7
	mov r26, r25
	eor r26, r21
	push r26
	sbrc r25, 7
	rcall 3f
	tst r21
	brpl 1f
	neg r21:r20:r19:r18
1:	call __spillc_udivrem32{size}
	brtc 2f
	neg r31:r30:r27:r26
2:	pop r18
	sbrs r18, 7
	ret
3:	neg r25:r24:r23:r22
	ret

;;; __spillc_mul32 __mulsi3 {mul}
	; r25 takes the terms of the top byte, and r27:r26 the low half.
	mul r25, r18
	mov r25, r0
	mul r24, r19
	add r25, r0
	mul r23, r20
	add r25, r0
	mul r22, r21
	add r25, r0
	mul r24, r18
	mov r24, r0
	add r25, r1
	mul r23, r19
	add r25:r24, r1:r0
	mul r22, r20
	add r25:r24, r1:r0
	mul r22, r18
	movw r26, r0
	mul r23, r18
	clr r23
	add r25:r24:r27, r23:r1:r0
	mul r22, r19
	add r25:r24:r27, r23:r1:r0
	movw r22, r26
	clr r1
	ret

;;; __spillc_umul16 __umulhisi3 {mul}
	; X times r19:r18 into r25:r22.
	mul r26, r18
	movw r22, r0
	mul r27, r19
	movw r24, r0
	mul r26, r19
	rcall 1f
	mul r27, r18
1:	add r24:r23, r1:r0
	clr r1
	adc r25, r1
	ret

;;; __spillc_smul16 __mulhisi3 {mul}
	call __spillc_umul16
	sbrs r27, 7
	rjmp 1f
	sub r25:r24, r19:r18
1:	sbrs r19, 7
	ret
	sub r25:r24, r27:r26
	ret

;;; __spillc_shift_mul8
	clr r25
1:	sbrc r22, 0
	add r25, r24
	lsl r24
	lsr r22
	brne 1b
	ret

;;; __spillc_shift_mul16
	clr r20
	clr r21
	rjmp 3f
1:	add r21:r20, r25:r24
2:	lsl r25:r24
3:	lsr r23:r22
	brcs 1b
	sbci r23, 0
	brne 2b
	ret

;;; __spillc_shift_mul32
	clr r26
	clr r27
	movw r30, r26
	rjmp 3f
1:	add r31:r30:r27:r26, r25:r24:r23:r22
2:	lsl r25:r24:r23:r22
3:	lsr r21:r20:r19:r18
	brcs 1b
	sbci r19, 0
	sbci r20, 0
	sbci r21, 0
	brne 2b
	ret

;;; __spillc_memcpy memcpy
	; The odd bytes go first, so that the loop can take four at a time.
	movw r30, r22
	movw r26, r24
	sbrs r20, 0
	rjmp 1f
	ld __tmp_reg__, Z+
	st X+, __tmp_reg__
1:	sbrc r20, 1
	rjmp 3f
	rjmp 4f
2:	ld __tmp_reg__, Z+
	st X+, __tmp_reg__
	ld __tmp_reg__, Z+
	st X+, __tmp_reg__
3:	ld __tmp_reg__, Z+
	st X+, __tmp_reg__
	ld __tmp_reg__, Z+
	st X+, __tmp_reg__
4:	subi r20, 4
	sbci r21, 0
	brsh 2b
	ret

;;; __spillc_memset memset
	movw r26, r24
	sbrc r20, 0
	st X+, r22
	sbrc r20, 1
	rjmp 2f
	rjmp 3f
1:	st X+, r22
	st X+, r22
2:	st X+, r22
	st X+, r22
3:	subi r20, 4
	sbci r21, 0
	brsh 1b
	ret

;;; __spillc_umod64
	set
	jmp __spillc_udiv64+2

;;; __spillc_udiv64
	clt
	; r25:r18 by r17:r10, with C's convention. From here on, T asks for the remainder. Each round takes the top
	; byte of the dividend into r0, where it becomes a byte of the quotient. Y counts the rounds and the bits.
	push r28
	push r29
	ldi r28, 8
	mov r0, r14
	or r0, r15
	or r0, r16
	or r0, r17
	brne 5f
	; The divisor has four bytes, and so has the remainder.
	clr r26
	clr r27
	movw r30, r26
1:	mov r0, r25
	cp r31:r30:r27:r26:r0, r1:r13:r12:r11:r10
	brsh 2f
	mov r31, r30
	mov r30, r27
	mov r27, r26
	mov r26, r0
	clr r0
	rjmp 4f
2:	ldi r29, 8
3:	lsl r31:r30:r27:r26:r0
	brcs 8f
	cp r31:r30:r27:r26, r13:r12:r11:r10
	brlo 9f
8:	sub r31:r30:r27:r26, r13:r12:r11:r10
	inc r0
9:	dec r29
	brne 3b
4:	mov r25, r24
	mov r24, r23
	mov r23, r22
	mov r22, r21
	mov r21, r20
	mov r20, r19
	mov r19, r18
	mov r18, r0
	dec r28
	brne 1b
	brtc 7f
	movw r18, r26
	movw r20, r30
	rjmp 6f
	; The divisor has more, so the quotient has four bytes, and the remainder starts as the upper half.
5:	ldi r28, 32
	clr r26
	clr r27
	movw r30, r26
1:	lsl r31:r30:r27:r26:r25:r24:r23:r22:r21:r20:r19:r18
	cp r31:r30:r27:r26:r25:r24:r23:r22, r17:r16:r15:r14:r13:r12:r11:r10
	brlo 2f
	sub r31:r30:r27:r26:r25:r24:r23:r22, r17:r16:r15:r14:r13:r12:r11:r10
	inc r18
2:	dec r28
	brne 1b
	brtc 6f
	movw r18, r22
	movw r20, r24
	movw r22, r26
	movw r24, r30
	rjmp 7f
6:	clr r22
	clr r23
	movw r24, r22
7:	pop r29
	pop r28
	ret
