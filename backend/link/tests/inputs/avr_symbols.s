	.global	near, far, variable, zeroed, constant, small, tiny, wide
	small = 0x2d
	tiny = 0x15
	wide = 0x7e5d3c1b
	.text
near:	brne	back
	rjmp	back
	.space	0x31234
far:	ret
	.data
variable:
	.word	7
	.section .rodata
constant:
	.word	9
	.comm	zeroed, 4
	.section .noinit,"aw",@nobits
	.space	3
