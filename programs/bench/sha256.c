/* SHA-256's compression function, with arbitrary round constants in place of the standard's. */
#include "bench.h"

static uint32_t rotate(uint32_t x, uint8_t by) { return x >> by | x << (32 - by); }

KERNEL void compress(uint32_t *state, const uint32_t *constants, const uint8_t *block) {
    uint32_t w[16], a = state[0], b = state[1], c = state[2], d = state[3];
    uint32_t e = state[4], f = state[5], g = state[6], h = state[7];
    for (uint8_t i = 0; i < 64; i++) {
        if (i < 16) {
            w[i] = (uint32_t)block[0] << 24 | (uint32_t)block[1] << 16 | (uint32_t)block[2] << 8 | block[3];
            block += 4;
        } else {
            uint32_t x = w[(i + 1) & 15], y = w[(i + 14) & 15];
            w[i & 15] +=
                (rotate(x, 7) ^ rotate(x, 18) ^ x >> 3) + w[(i + 9) & 15] + (rotate(y, 17) ^ rotate(y, 19) ^ y >> 10);
        }
        uint32_t first =
            h + (rotate(e, 6) ^ rotate(e, 11) ^ rotate(e, 25)) + ((e & f) ^ (~e & g)) + constants[i] + w[i & 15];
        uint32_t second = (rotate(a, 2) ^ rotate(a, 13) ^ rotate(a, 22)) + ((a & b) ^ (a & c) ^ (b & c));
        h = g, g = f, f = e, e = d + first;
        d = c, c = b, b = a, a = first + second;
    }
    state[0] += a, state[1] += b, state[2] += c, state[3] += d;
    state[4] += e, state[5] += f, state[6] += g, state[7] += h;
}

uint32_t run(void) {
    static uint32_t constants[64], state[8];
    static uint8_t message[80];
    for (uint8_t i = 1; i < 64; i++) constants[i] = constants[i - 1] + 0x9e3779b9;
    fill_random(message, sizeof message, 2);
    for (uint8_t offset = 0; offset < 10; offset++) compress(state, constants, message + offset);
    return state[0] ^ state[7];
}
