/* BLAKE2s over a random message. */
#include "bench.h"

static const uint32_t initial[8] = {0x6a09e667, 0xbb67ae85, 0x3c6ef372, 0xa54ff53a,
                                    0x510e527f, 0x9b05688c, 0x1f83d9ab, 0x5be0cd19};

static const uint8_t schedule[10][16] = {
    {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15}, {14, 10, 4, 8, 9, 15, 13, 6, 1, 12, 0, 2, 11, 7, 5, 3},
    {11, 8, 12, 0, 5, 2, 15, 13, 10, 14, 3, 6, 7, 1, 9, 4}, {7, 9, 3, 1, 13, 12, 11, 14, 2, 6, 5, 10, 4, 0, 15, 8},
    {9, 0, 5, 7, 2, 4, 10, 15, 14, 1, 11, 12, 6, 8, 3, 13}, {2, 12, 6, 10, 0, 11, 8, 3, 4, 13, 7, 5, 15, 14, 1, 9},
    {12, 5, 1, 15, 14, 13, 4, 10, 0, 7, 6, 3, 9, 2, 8, 11}, {13, 11, 7, 14, 12, 1, 3, 9, 5, 0, 15, 4, 8, 6, 2, 10},
    {6, 15, 14, 9, 11, 3, 0, 8, 12, 2, 13, 7, 1, 4, 10, 5}, {10, 2, 8, 4, 7, 6, 1, 5, 15, 11, 9, 14, 3, 12, 13, 0},
};

static uint32_t right(uint32_t word, int by) { return word >> by | word << (32 - by); }

static void stir(uint32_t *v, int a, int b, int c, int d, uint32_t x, uint32_t y) {
    v[a] += v[b] + x, v[d] = right(v[d] ^ v[a], 16);
    v[c] += v[d], v[b] = right(v[b] ^ v[c], 12);
    v[a] += v[b] + y, v[d] = right(v[d] ^ v[a], 8);
    v[c] += v[d], v[b] = right(v[b] ^ v[c], 7);
}

KERNEL void absorb(uint32_t *state, const uint8_t *block, uint32_t length, int is_last) {
    uint32_t v[16], words[16];
    for (int i = 0; i < 16; i++, block += 4)
        words[i] = block[0] | (uint32_t)block[1] << 8 | (uint32_t)block[2] << 16 | (uint32_t)block[3] << 24;
    for (int i = 0; i < 8; i++) v[i] = state[i], v[i + 8] = initial[i];
    v[12] ^= length;
    if (is_last) v[14] = ~v[14];
    for (int round = 0; round < 10; round++) {
        const uint8_t *pick = schedule[round];
        for (int i = 0; i < 4; i++) stir(v, i, 4 + i, 8 + i, 12 + i, words[pick[2 * i]], words[pick[2 * i + 1]]);
        for (int i = 0; i < 4; i++)
            stir(v, i, 4 + (i + 1) % 4, 8 + (i + 2) % 4, 12 + (i + 3) % 4, words[pick[8 + 2 * i]], words[pick[9 + 2 * i]]);
    }
    for (int i = 0; i < 8; i++) state[i] ^= v[i] ^ v[i + 8];
}

static uint8_t message[768];

uint32_t run(void) {
    uint32_t state[8], sum = 0;
    fill_random(message, sizeof message, 41);
    for (int i = 0; i < 8; i++) state[i] = initial[i];
    state[0] ^= 0x01010020;
    for (size_t done = 0; done < sizeof message; done += 64)
        absorb(state, message + done, done + 64, done + 64 == sizeof message);
    for (int i = 0; i < 8; i++) sum = mix(sum, state[i]);
    return sum;
}
