/* CRC-32 by bits and by nibbles, Adler-32 and FNV-1a. */
#include "bench.h"

static uint32_t step(uint32_t crc) { return crc >> 1 ^ (crc & 1 ? 0xedb88320 : 0); }

KERNEL uint32_t crc_by_bits(const uint8_t *data, size_t length) {
    uint32_t crc = 0xffffffff;
    while (length--) {
        crc ^= *data++;
        for (uint8_t bit = 0; bit < 8; bit++) crc = step(crc);
    }
    return ~crc;
}

KERNEL uint32_t crc_by_nibbles(const uint32_t *table, const uint8_t *data, size_t length) {
    uint32_t crc = 0xffffffff;
    for (size_t i = 0; i < length; i++) {
        crc = crc >> 4 ^ table[(crc ^ data[i]) & 15];
        crc = crc >> 4 ^ table[(crc ^ data[i] >> 4) & 15];
    }
    return ~crc;
}

KERNEL uint32_t adler(const uint8_t *data, size_t length) {
    uint32_t a = 1, b = 0;
    for (size_t i = 0; i < length; i++) b += a += data[i];
    return b % 65521 << 16 | a % 65521;
}

KERNEL uint32_t fnv(const uint8_t *data, size_t length) {
    uint32_t hash = 2166136261u;
    while (length--) hash = (hash ^ *data++) * 16777619;
    return hash;
}

uint32_t run(void) {
    static uint8_t data[400];
    uint32_t table[16], sum = 0;
    for (uint8_t i = 0; i < 16; i++) table[i] = step(step(step(step(i))));
    fill_random(data, sizeof data, 1);
    for (size_t length = 100; length <= sizeof data; length += 50) {
        sum = mix(mix(sum, crc_by_bits(data, length)), crc_by_nibbles(table, data, length));
        sum = mix(mix(sum, adler(data, length)), fnv(data, length));
    }
    return sum;
}
