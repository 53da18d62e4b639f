/* Expands an LZ4 block many times. LZ4's compressor needs more memory and a wider `int` than AVR has. */
#include "words.h"
#include <lz4.h>

uint32_t run(void) {
    static uint8_t block[700], text[2400];
    uint8_t *at = block;
    uint16_t state = opaque(2), length = 0;
    uint32_t sum = 0;
    for (uint8_t sequence = 0; sequence < 60; sequence++) {
        uint8_t literals = sequence == 59 ? 14 : 1 + next_random(&state) % 8, copied = next_random(&state) % 15;
        *at++ = literals << 4 | copied;
        fill_with_words(at, literals);
        at += literals;
        length += literals;
        if (sequence == 59) break;
        uint16_t distance = 1 + next_random(&state) % length;
        *at++ = distance;
        *at++ = distance >> 8;
        length += copied + 4;
    }
    for (uint8_t round = 0; round < 20; round++)
        sum = mix(sum, LZ4_decompress_safe((char *)block, (char *)text, at - block, sizeof text) + text[length - 20 - round]);
    return sum;
}
