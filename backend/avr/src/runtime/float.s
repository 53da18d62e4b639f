; The usual operations on `float`, with C's convention. They give the same numbers as the portable routines.
;
; The operands are in r25:r22 and r21:r18. Unpacked, each has its significand in the lower three bytes with the leading
; one made explicit, and in the top byte its exponent field less one. So 254 marks an infinity or a NaN, and 255 a zero
; or a subnormal number. T holds the sign of the result.

	.macro unpack exponent, high
	lsl \exponent:\high
	sec
	ror \high
	subi \exponent, 1
	.endm

	; For a product or a quotient. It goes on at 1 if both are normal, with r26 clear, and else classifies them.
	.macro unpack_both
	mov r0, r25
	eor r0, r21
	bst r0, 7
	unpack r25, r24
	unpack r21, r20
	clr r26
	cpi r25, 254
	brsh 9f
	cpi r21, 254
	brlo 1f
9:	call __spillc_float_classify
	.endm

;;; __spillc_float_round {full}
	; The exponent is r21:r25, with a sign. r26 continues the significand, and has a low bit set if anything was lost.
	cpi r25, 254
	cpc r21, r1
	brsh 3f
	; The leading one makes up the exponent, and a subnormal number has none.
1:	lsl r24
	adc r25, r1
	lsr r25:r24
	bld r25, 7
	lsl r26
	brcc 2f
	brne 6f
	sbrs r22, 0
2:	ret
6:	subi r22, 255
	sbci r23, 255
	sbci r24, 255
	sbci r25, 255
	ret
3:	ldi r30, 0x10
	tst r21
	brpl 5f
	ldi r30, 0x01
	cpi r25, -26
	sbci r21, 255
	brlt 5f
4:	lsr r24:r23:r22:r26
	brcc .+2
	ori r26, 1
	inc r25
	brne 4b
	rjmp 1b
5:	jmp __spillc_float_special

;;; __spillc_float_special {full}
	; r30 is 0x01 for a zero, 0x10 for an infinity, and both for a NaN.
	clr r22
	clr r23
	movw r24, r22
	cpi r30, 0x10
	brlo 1f
	ldi r25, 0x7f
	ldi r24, 0x80
	breq 1f
	ldi r24, 0xc0
1:	bld r25, 7
	ret

;;; __spillc_float_classify {full}
	; Sets r30 and r31 as `__spillc_float_special` wants for each unpacked operand, or to 0 for an ordinary number.
	; A subnormal one is shifted up, by as many bits as r26 or r27 then say.
	.macro classify exponent, high, middle, low, class, shift
	clr \class
	clr \shift
	cpi \exponent, 254
	brlo 3f
	breq 2f
	clr \exponent
	subi \high, 0x80
	cpc \middle, r1
	cpc \low, r1
	brne 1f
	ldi \class, 0x01
	rjmp 3f
1:	inc \shift
	lsl \high:\middle:\low
	brpl 1b
	rjmp 3f
2:	ldi \class, 0x10
	cpi \high, 0x80
	cpc \middle, r1
	cpc \low, r1
	breq 3f
	ldi \class, 0x11
3:	
	.endm
	classify r25, r24, r23, r22, r30, r26
	classify r21, r20, r19, r18, r31, r27
	ret

;;; __subsf3 {full}
	subi r21, 0x80
	jmp __addsf3

;;; __addsf3 {full}
	; The top of r27 says whether the signs differ. The operand of greater magnitude is put first.
	mov r27, r25
	eor r27, r21
	bst r25, 7
	lsl r25:r24
	lsl r21:r20
	cp r25:r24:r23:r22, r21:r20:r19:r18
	brsh 1f
	movw r30, r22
	movw r22, r18
	movw r18, r30
	movw r30, r24
	movw r24, r20
	movw r20, r30
	bld r0, 7
	eor r0, r27
	bst r0, 7
1:	cpi r25, 255
	breq 8f
	; Here a subnormal number stays as it is, with the least exponent.
	cp r1, r25
	ror r24
	cpse r25, r1
	dec r25
	cp r1, r21
	ror r20
	cpse r21, r1
	dec r21
	clr r26
	sub r21, r25
	breq 4f
	neg r21
	cpi r21, 8
	brsh 7f
3:	lsr r20:r19:r18:r26
	brcc .+2
	ori r26, 1
	dec r21
	brne 3b
4:	tst r27
	brmi 5f
	add r24:r23:r22, r20:r19:r18
	brcc 6f
	ror r24:r23:r22:r26
	brcc .+2
	ori r26, 1
	inc r25
6:	jmp __spillc_float_round
7:	rjmp 10f
8:	rjmp 11f
5:	neg r26
	sbc r24:r23:r22, r20:r19:r18
	brmi 6b
	breq 9f
2:	tst r25
	breq 6b
	dec r25
	lsl r24:r23:r22:r26
	brpl 2b
	rjmp 6b
9:	clr r25
	ret
	; A distance of whole bytes. From 26 bits on, the lesser operand cannot matter.
10:	cpi r21, 26
	brlo 12f
	clr r21
	rjmp 6b
12:	cp r1, r26
	mov r26, r18
	mov r18, r19
	mov r19, r20
	clr r20
	brcc .+2
	ori r26, 1
	subi r21, 8
	breq 4b
	cpi r21, 8
	brsh 12b
	rjmp 3b
11:	ldi r30, 0x11
	or r24, r23
	or r24, r22
	brne 13f
	cpi r21, 255
	sbrc r27, 7
	breq 13f
	ldi r30, 0x10
13:	jmp __spillc_float_special

;;; __mulsf3 {mul}
	unpack_both
	add r26, r27
	or r30, r31
	breq 1f
	jmp __spillc_float_special
1:	add r25, r21
	clr r21
	rol r21
	subi r26, -125
	sub r21:r25, r1:r26
	; The product grows from r30 through r31, r26 and r27, then r31 again and r18. Once its byte is used, r22 is zero.
	mul r22, r18
	movw r30, r0
	mul r22, r20
	movw r26, r0
	mul r22, r19
	clr r22
	add r27:r26:r31, r22:r1:r0
	mul r23, r18
	add r27:r26:r31, r22:r1:r0
	or r30, r31
	clr r31
	rol r31
	.macro accumulate a, b, low, middle, high
	mul \a, \b
	add \high:\middle:\low, r22:r1:r0
	.endm
	accumulate r24, r18, r26, r27, r31
	accumulate r23, r19, r26, r27, r31
	clr r18
	accumulate r23, r20, r27, r31, r18
	accumulate r24, r19, r27, r31, r18
	mul r24, r20
	mov r22, r27
	mov r23, r31
	mov r24, r18
	add r24:r23, r1:r0
	brmi 2f
	lsl r24:r23:r22:r26
	subi r25, 1
	sbci r21, 0
2:	clr r1
	cpse r30, r1
	ori r26, 1
	jmp __spillc_float_round

;;; __divsf3 {full}
	unpack_both
	sub r26, r27
	; To divide by zero is to multiply by infinity, and the reverse.
	swap r31
	or r30, r31
	breq 1f
	jmp __spillc_float_special
1:	sub r21:r25, r21:r21
	ldi r27, 126
	sub r27, r26
	add r21:r25, r1:r27
	cp r24:r23:r22, r20:r19:r18
	brsh 2f
	lsl r24:r23:r22
	subi r25, 1
	sbci r21, 0
	; The quotient starts with a one. Its next 24 bits are found inverted.
2:	sub r24:r23:r22, r20:r19:r18
	rcall 3f
	mov r31, r26
	rcall 3f
	mov r30, r26
	rcall 3f
	cp r1:r1:r1, r24:r23:r22
	mov r22, r26
	sbc r26, r26
	mov r23, r30
	mov r24, r31
	com r22
	com r23
	com r24
	ror r24:r23:r22:r26
	jmp __spillc_float_round
	; Eight steps, which end when the first one in r26 has passed through it.
3:	ldi r26, 1
4:	lsl r24:r23:r22
	brcs 5f
	cp r24:r23:r22, r20:r19:r18
	brlo 6f
5:	sub r24:r23:r22, r20:r19:r18
	clc
6:	rol r26
	brcc 4b
	ret

;;; sqrt sqrtf {full}
	bst r25, 7
	unpack r25, r24
	clr r26
	cpi r25, 254
	brlo 2f
	; There is no second operand, so what is in its place must pass for an ordinary number.
	clr r21
	call __spillc_float_classify
	tst r30
	breq 2f
	cpi r30, 0x01
	breq 3f
	brtc 3f
1:	ldi r30, 0x11
3:	jmp __spillc_float_special
2:	brts 1b
	ldi r27, 126
	sub r27, r26
	clr r26
	add r25, r27
	ror r25
	brcs 4f
	lsr r24:r23:r22:r26
	; The remainder is r24:r22 with r26, and the root r21:r18, both with two bits before the point. r27 is half of the
	; bit being tried, and only the bytes from its own up take part.
4:	subi r24, 0x40
	clr r18
	clr r19
	movw r20, r18
	ldi r21, 0x40
	.macro upper op, bytes
	.if \bytes > 3
	\op r22, r19
	.endif
	.if \bytes > 2
	\op r23, r20
	.endif
	.if \bytes > 1
	\op r24, r21
	.endif
	.endm
	.macro steps bytes, first, remainder, root, above
	ldi r27, \first
1:	or \root, r27
	cp \remainder, \root
	upper cpc, \bytes
	brlo 2f
	sub \remainder, \root
	upper sbc, \bytes
	add \above:\root, r1:r27
	cpse r1, r1
2:	eor \root, r27
	lsl r24:r23:r22:r26
	lsr r27
	.if \bytes == 4
	sbrs r27, 4
	rjmp 1b
	.else
	brne 1b
	.endif
	.endm
	steps 1, 0x10, r24, r21, r0
	steps 2, 0x80, r23, r20, r21
	steps 3, 0x80, r22, r19, r20
	steps 4, 0x80, r26, r18, r19
	lsl r21:r20:r19:r18
	; No root lies halfway between two floats.
	mov r26, r18
	ori r26, 1
	mov r22, r19
	mov r23, r20
	mov r24, r21
	clr r21
	jmp __spillc_float_round

;;; __floatsisf {full}
	bst r25, 7
	brtc 1f
	neg r25:r24:r23:r22
1:	jmp __floatunsisf+2

;;; __floatunsisf {full}
	clt
	tst r25
	brne 4f
	; It is exact, and r25 is the exponent field itself.
	ldi r25, 150
	tst r24
	brne 2f
	ldi r25, 142
	or r24, r23
	mov r23, r22
	ldi r22, 0
	brne 2f
	ldi r25, 134
	or r24, r23
	ldi r23, 0
	brne 2f
	clr r25
	ret
2:	brmi 3f
1:	dec r25
	lsl r24:r23:r22
	brpl 1b
3:	lsl r24
	lsr r25:r24
	bld r25, 7
	ret
4:	mov r26, r22
	mov r22, r23
	mov r23, r24
	mov r24, r25
	ldi r25, 157
	ldi r21, 0
	brmi 6f
5:	dec r25
	lsl r24:r23:r22:r26
	brpl 5b
6:	jmp __spillc_float_round
