/* SipHash-2-4: sums, rotations and exclusive ors of 64-bit words. */
#include "bench.h"

static uint64_t rotate(uint64_t x, uint8_t by) { return x << by | x >> (64 - by); }

static void rounds(uint64_t *v, uint8_t count) {
    while (count--) {
        v[0] += v[1], v[1] = rotate(v[1], 13) ^ v[0], v[0] = rotate(v[0], 32);
        v[2] += v[3], v[3] = rotate(v[3], 16) ^ v[2];
        v[0] += v[3], v[3] = rotate(v[3], 21) ^ v[0];
        v[2] += v[1], v[1] = rotate(v[1], 17) ^ v[2], v[2] = rotate(v[2], 32);
    }
}

KERNEL uint64_t siphash(uint64_t key, const uint8_t *data, uint8_t length) {
    uint64_t v[4] = {key ^ 0x736f6d6570736575, ~key ^ 0x646f72616e646f6d, key ^ 0x6c7967656e657261,
                     ~key ^ 0x7465646279746573};
    for (uint8_t at = 0; at <= length; at += 8) {
        uint8_t count = length - at < 8 ? length - at : 8;
        uint64_t word = 0;
        for (uint8_t i = count; i; i--) word = word << 8 | data[at + i - 1];
        if (count < 8) word |= (uint64_t)length << 56;
        v[3] ^= word;
        rounds(v, 2);
        v[0] ^= word;
    }
    v[2] ^= 0xff;
    rounds(v, 4);
    return v[0] ^ v[1] ^ v[2] ^ v[3];
}

uint32_t run(void) {
    static uint8_t data[64];
    uint64_t key = 1;
    fill_random(data, sizeof data, 6);
    for (uint8_t length = 0; length < sizeof data; length += 3) key = siphash(key, data, length);
    return (uint32_t)(key >> 32) ^ (uint32_t)key;
}
