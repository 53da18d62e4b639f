/* The XTEA block cipher in CBC mode, and the RC4 key stream. */
#include "bench.h"

KERNEL void encipher(uint32_t *block, const uint32_t *key) {
    uint32_t left = block[0], right = block[1], sum = 0;
    for (uint8_t round = 0; round < 32; round++) {
        left += ((right << 4 ^ right >> 5) + right) ^ (sum + key[sum & 3]);
        sum += 0x9e3779b9;
        right += ((left << 4 ^ left >> 5) + left) ^ (sum + key[sum >> 11 & 3]);
    }
    block[0] = left;
    block[1] = right;
}

KERNEL void key_stream(uint8_t *out, size_t length, const uint8_t *key) {
    uint8_t box[256], i = 0, j = 0;
    do box[i] = i;
    while (++i);
    do {
        uint8_t held = box[i];
        j += held + key[i & 7];
        box[i] = box[j], box[j] = held;
    } while (++i);
    for (j = 0; length; length--) {
        uint8_t held = box[++i];
        j += held;
        box[i] = box[j], box[j] = held;
        *out++ = box[(uint8_t)(held + box[i])];
    }
}

uint32_t run(void) {
    static const uint32_t key[4] = {0x01234567, 0x89abcdef, 0xfedcba98, 0x76543210};
    static uint8_t seed[8], stream[600];
    uint32_t block[2] = {0, 0};
    fill_random(seed, sizeof seed, 4);
    key_stream(stream, sizeof stream, seed);
    for (size_t at = 0; at < sizeof stream; at += 15) {
        block[0] ^= stream[at];
        encipher(block, key);
    }
    return block[0] ^ block[1];
}
