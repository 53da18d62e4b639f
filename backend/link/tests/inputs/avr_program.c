/* Uses avr-libc's start-up code and each kind of section. Where flash allows, some code lies above 128 KiB. */
#include <avr/pgmspace.h>
#include <stdio.h>
#include <stdlib.h>

#if FLASHEND > 0x20000
__asm__(".section .lowtext,\"ax\",@progbits\n.space 0x20000\n.text");
#endif

static const char in_flash[] PROGMEM = "flash";
static volatile unsigned char early __attribute__((section(".noinit")));
static volatile long initial = 1000003;
static volatile int order;
int common[3];

__attribute__((used, naked, section(".init3"))) static void before_data(void) { early = 42; }
__attribute__((constructor)) static void first(void) { order = order * 10 + 1; }

static int twice(int x) { return 2 * x; }
static int negated(int x) { return -x; }
static int (*volatile table[])(int) = {twice, negated};

int main(void) {
    char *heap = malloc(8);
    strcpy_P(heap, in_flash);
    printf("%s %d %ld %d %d %d %d\n", heap, early, initial / 7, order, table[0](4), table[1](5), common[2]);
    return 7;
}
