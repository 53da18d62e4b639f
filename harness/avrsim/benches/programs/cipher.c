/* An add-rotate-xor permutation of 32-bit words, with a table in flash: long carry chains and many spills. */
#include <avr/pgmspace.h>

#include "bench.h"

static const uint8_t table[16] PROGMEM = {12, 5, 6, 11, 9, 0, 10, 13, 3, 14, 15, 8, 4, 7, 1, 2};
static uint32_t state[16];

static inline uint32_t rotate(uint32_t word, uint8_t by) {
    return word << by | word >> (32 - by);
}

static void mix(uint8_t i, uint8_t j, uint8_t k, uint8_t l) {
    uint32_t a = state[i], b = state[j], c = state[k], d = state[l];
    a += b, d = rotate(d ^ a, 16), c += d, b = rotate(b ^ c, 12);
    a += b, d = rotate(d ^ a, 8), c += d, b = rotate(b ^ c, 7);
    state[i] = a + pgm_read_byte(&table[d & 15]), state[j] = b, state[k] = c, state[l] = d;
}

int main(void) {
    for (uint32_t round = 0; round < ROUNDS(70000); round++)
        for (uint8_t i = 0; i < 4; i++) {
            mix(i, 4 + i, 8 + i, 12 + i);
            mix(i, 4 + (i + 1) % 4, 8 + (i + 2) % 4, 12 + (i + 3) % 4);
        }
    return state[0] & 0x7f;
}
