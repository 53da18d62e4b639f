/* Base64 in both directions. */
#include "bench.h"

KERNEL char *to_base64(char *out, const uint8_t *in, size_t groups) {
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    for (; groups; groups--, in += 3) {
        uint32_t bits = (uint32_t)in[0] << 16 | (uint16_t)in[1] << 8 | in[2];
        *out++ = digits[bits >> 18];
        *out++ = digits[bits >> 12 & 63];
        *out++ = digits[bits >> 6 & 63];
        *out++ = digits[bits & 63];
    }
    return out;
}

KERNEL size_t from_base64(uint8_t *out, const char *in, const char *end) {
    uint16_t bits = 0;
    uint8_t held = 0;
    size_t length = 0;
    for (; in != end; in++) {
        char c = *in;
        uint8_t digit = c >= 'a' ? c - 'a' + 26 : c >= 'A' ? c - 'A' : c >= '0' ? c - '0' + 52 : c == '+' ? 62 : 63;
        bits = bits << 6 | digit;
        held += 6;
        if (held >= 8) out[length++] = bits >> (held -= 8);
    }
    return length;
}

uint32_t run(void) {
    static uint8_t data[240];
    static char text[320];
    uint32_t sum = 0;
    fill_random(data, sizeof data, 9);
    for (uint8_t round = 0; round < 20; round++) {
        char *end = to_base64(text, data, sizeof data / 3);
        sum = mix(sum, text[round] + from_base64(data, text + 1, end) + data[round]);
    }
    return sum;
}
