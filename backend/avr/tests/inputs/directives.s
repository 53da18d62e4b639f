; Expressions, labels, sections, macros and conditionals, as headers and crates use them.
	.set	PORTB, 0x05
	.equ	MASK, (1 << 3) | 1 << 0
counter = 0
	.text
	.global	entry
	.type	entry, @function
entry:	sbi	PORTB, 3 $ cbi PORTB, 2	; two statements
	LDI	R16, ~MASK & 0xff	/* a comment
	of two lines */
	ldi	r17, 'a' + 1
	ldi	r17, ';'
	ldi	r18, 1 + 2 * 3 - 8 / 2 % 3
	ldi	r18, 1 + 2 & 4
	ldi	r18, 6 | 1 + 3
	ldi	r19, 2 < 3
	ldi	r19, (2 == 2) && !0
	ldi	r20, 0b1010 + 010 + 0x10
	ldi	r21, lo8(-300)
	ldi	r22, hi8(0x123456)
	ldi	r23, hh8(0x123456)
	ldi	r23, hhi8(0x12345678)
	ldi	24, later_constant
	mov	__tmp_reg__, __zero_reg__
	in	r0, __SREG__
	movw	ZL, XL
	ldd	r2, Y + later_constant - 1
	std	Z+MASK, r2
1:	dec	r16
	brne	1b
	breq	1f
	rjmp	.+2
	rjmp	.-2
1:	rcall	.
2: 3:	brcs	2b
	ldi	r30, lo8(table + 2)
	ldi	r31, hi8(table + 2)
	subi	r30, lo8(-(buffer + 3))
	sbci	r31, hi8(-(buffer + 3))
	ldi	r30, pm_lo8(entry)
	ldi	r31, pm_hi8(entry)
	ldi	r30, lo8(gs(entry))
	ldi	r31, hi8(pm(outside))
	subi	r30, pm_lo8(-(entry))
	ldi	r24, table_end - table
	lds	r24, buffer + 1
	sts	shared, r24
	call	outside
	rjmp	replaceable
	brne	replaceable
	.size	entry, . - entry
	.weak	replaceable
replaceable:
	ret

	.macro	load16 low:req, value=0x1234
	ldi	\low, lo8(\value)
	ldi	\low + 1, hi8(\value)
	.endm
	load16	24
	load16	16, buffer
	load16	value=7, low=18
	load16	20 9

	.macro	pushes first, rest:vararg
	push	\first
	.ifnb	\rest
	pushes	\rest
	.endif
	.endm
	pushes	r1, r2, r3

	.macro	spin count
	.if	\count == 0
	.exitm
	.elseif	\count < 3
	.rept	\count
	nop
	.endr
	.else
	ldi	r16, \count / 3
again\@\():
	dec	r16
	brne	again\@
	.endif
	.endm
	spin	0
	spin	2
	spin	30
	spin	60

	.irp	reg, 4, 5, 6
	clr	r\reg
	.endr
	.irpc	bit, 137
	sbrc	r0, \bit
	.endr
	.rept	3
	ldi	r16, counter
counter = counter + 5
	.endr
	.ifdef	entry
	sei
	.else
	.error	"not reached"
	.endif
	.ifndef	nothing
	.ifc	a, a
	cli
	.endif
	.endif

	.pushsection .progmem.data, "a", @progbits
table:	.byte	1, -1, 'x', lo8(buffer), hi8(buffer)
	.balign	2, 0xee
	.word	0x1234, table, gs(entry), pm(replaceable), table_end - .
	.long	0x12345678, table
	.ascii	"a;b$c\t\"\\\101\x42"
	.asciz	"two", "strings"
	.fill	2, 2, 0x0102
	.skip	3, 7
	.p2align 2
table_end:
	.popsection
	wdr
	.data
	.word	entry, buffer
	.previous
	sleep
	.section .bss
buffer:	.zero	10
	.lcomm	private, 3
	.comm	shared, 2, 1
	.text
	lds	r0, private
later_constant = 9
