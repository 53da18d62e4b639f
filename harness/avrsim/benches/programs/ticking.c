/* A matrix product under two timers, which interrupt every 2,048 and every 10,000 cycles. */
#include <avr/interrupt.h>

#include "bench.h"

static volatile uint32_t overflows, periods;
static int16_t a[16][16], b[16][16], product[16][16];

ISR(TIMER0_OVF_vect) {
    overflows++;
}

ISR(TIMER1_COMPA_vect) {
    periods++;
}

int main(void) {
    TIMSK0 = _BV(TOIE0), TCCR0B = _BV(CS01);
    OCR1A = 9999, TIMSK1 = _BV(OCIE1A), TCCR1B = _BV(WGM12) | _BV(CS10);
    sei();
    for (uint32_t round = 0; round < ROUNDS(2500); round++) {
        a[round % 16][round / 16 % 16] = next_random(), b[round / 16 % 16][round % 16] = next_random();
        for (uint8_t i = 0; i < 16; i++)
            for (uint8_t j = 0; j < 16; j++) {
                int16_t sum = 0;
                for (uint8_t k = 0; k < 16; k++)
                    sum += a[i][k] * b[k][j];
                product[i][j] = sum;
            }
    }
    return product[3][5] & 0x7f;
}
