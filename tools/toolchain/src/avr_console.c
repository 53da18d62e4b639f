/* Sends standard output through the USART, and ends the run with a line that gives the exit status. */
#include <avr/io.h>
#include <stdio.h>

static int put(char byte, FILE *stream) {
    (void)stream;
    while (!(UCSR0A & 1 << UDRE0)) {}
    UDR0 = byte;
    return 0;
}

static FILE console = FDEV_SETUP_STREAM(put, NULL, _FDEV_SETUP_WRITE);

__attribute__((constructor)) static void open_console(void) {
    UCSR0B = 1 << TXEN0;
    stdout = stderr = &console;
}

__attribute__((used, noreturn)) static void finish(unsigned char status) {
    for (const char *text = "\nexit "; *text; text++) put(*text, NULL);
    for (unsigned char place = 100; place; place /= 10) put('0' + status / place % 10, NULL);
    put('\n', NULL);
    for (;;) __asm__ volatile("cli\n\tsleep");
}

/* `exit` runs through the .fini sections with its argument in r24, unless there are destructors. */
__attribute__((used, naked, section(".fini1"))) static void at_exit(void) { __asm__("jmp finish"); }

void abort(void) { finish(134); }
