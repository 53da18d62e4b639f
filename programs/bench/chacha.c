/* The ChaCha20 stream cipher. */
#include "bench.h"

static uint32_t rotate(uint32_t x, uint8_t by) { return x << by | x >> (32 - by); }

static inline void quarter(uint32_t *x, uint8_t a, uint8_t b, uint8_t c, uint8_t d) {
    x[a] += x[b], x[d] = rotate(x[d] ^ x[a], 16);
    x[c] += x[d], x[b] = rotate(x[b] ^ x[c], 12);
    x[a] += x[b], x[d] = rotate(x[d] ^ x[a], 8);
    x[c] += x[d], x[b] = rotate(x[b] ^ x[c], 7);
}

KERNEL void encrypt_block(uint32_t *state, uint8_t *data) {
    uint32_t x[16];
    for (uint8_t i = 0; i < 16; i++) x[i] = state[i];
    for (uint8_t round = 0; round < 10; round++) {
        for (uint8_t i = 0; i < 4; i++) quarter(x, i, 4 + i, 8 + i, 12 + i);
        for (uint8_t i = 0; i < 4; i++) quarter(x, i, 4 + (i + 1) % 4, 8 + (i + 2) % 4, 12 + (i + 3) % 4);
    }
    for (uint8_t i = 0; i < 16; i++) {
        uint32_t key = x[i] + state[i];
        for (uint8_t byte = 0; byte < 4; byte++, key >>= 8) *data++ ^= key;
    }
    state[12]++;
}

uint32_t run(void) {
    static uint32_t state[16] = {0x61707865, 0x3320646e, 0x79622d32, 0x6b206574, 1, 2, 3, 4, 5, 6, 7, 8};
    static uint8_t data[64];
    uint32_t sum = 0;
    for (uint16_t block = opaque(16); block; block--) {
        encrypt_block(state, data);
        sum = mix(sum, data[block]);
    }
    return sum;
}
