/* Times a known delay with timer 1, counts timer 0's interrupts, and reports through an interrupt-driven USART. */
#include <avr/interrupt.h>
#include <avr/io.h>
#include <stdio.h>

#ifndef USART_UDRE_vect
#define USART_UDRE_vect USART0_UDRE_vect
#endif

static char report[40];
static const char *volatile unsent = report;
static volatile uint8_t ticks;

ISR(TIMER0_COMPA_vect) {
    ticks++;
}

ISR(USART_UDRE_vect) {
    if (*unsent)
        UDR0 = *unsent++;
    else
        UCSR0B &= ~_BV(UDRIE0);
}

int main(void) {
    TCCR1B = _BV(CS10);
    uint16_t first = TCNT1, second = TCNT1;
    __builtin_avr_delay_cycles(12345);
    uint16_t third = TCNT1;

    /* A tick every 250 cycles, for 100 and a half ticks. */
    OCR0A = 249;
    TCCR0A = _BV(WGM01);
    TIMSK0 = _BV(OCIE0A);
    TCNT1 = 0;
    TCCR0B = _BV(CS00);
    sei();
    while (TCNT1 < 100 * 250 + 125) {
    }
    TCCR0B = 0;

    sprintf(report, "%u cycles\n%u ticks\n", (third - second) - (second - first), ticks);
    UCSR0B = _BV(TXEN0) | _BV(UDRIE0);
    loop_until_bit_is_clear(UCSR0B, UDRIE0);
}
