/* Encodes code points as UTF-8, and decodes them with validation. */
#include "bench.h"

KERNEL uint8_t *encode(uint8_t *out, uint32_t point) {
    uint8_t more = point < 0x80 ? 0 : point < 0x800 ? 1 : point < 0x10000 ? 2 : 3;
    *out++ = more ? (uint8_t)(0xff80u >> more) | (uint8_t)(point >> 6 * more) : point;
    while (more--) *out++ = 0x80 | (point >> 6 * more & 0x3f);
    return out;
}

KERNEL uint32_t decode_all(const uint8_t *at, const uint8_t *end) {
    static const uint32_t least[] = {0, 0x80, 0x800, 0x10000};
    uint32_t sum = 0;
    while (at < end) {
        uint8_t lead = *at++, more = lead < 0xc0 ? 0 : lead < 0xe0 ? 1 : lead < 0xf0 ? 2 : 3, read = 0;
        uint32_t point = more ? lead & 0x3f >> more : lead;
        for (; read < more && at < end && (*at & 0xc0) == 0x80; read++) point = point << 6 | (*at++ & 0x3f);
        if (read < more || point < least[more] || point > 0x10ffff || (point >= 0xd800 && point < 0xe000))
            point = 0xfffd;
        sum = mix(sum, point);
    }
    return sum;
}

uint32_t run(void) {
    static uint8_t text[400];
    uint16_t state = opaque(5);
    uint32_t sum = 0;
    for (uint8_t round = 0; round < 12; round++) {
        uint8_t *end = text;
        for (uint8_t i = 0; i < 100; i++) end = encode(end, (uint32_t)next_random(&state) << 4 >> (i & 3) * 4);
        text[round] ^= 0x40;
        sum += decode_all(text, end);
    }
    return sum;
}
