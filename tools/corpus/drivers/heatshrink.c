/* Compresses and expands text with heatshrink. */
#include "heatshrink_decoder.h"
#include "heatshrink_encoder.h"
#include "words.h"

uint32_t run(void) {
    static heatshrink_encoder encoder;
    static heatshrink_decoder decoder;
    static uint8_t text[900], packed[900], unpacked[901];
    size_t size = 0, length = 0, count;
    fill_with_words(text, sizeof text);
    heatshrink_encoder_reset(&encoder);
    for (size_t at = 0; at < sizeof text; size += count) {
        heatshrink_encoder_sink(&encoder, text + at, sizeof text - at, &count);
        if ((at += count) == sizeof text) heatshrink_encoder_finish(&encoder);
        heatshrink_encoder_poll(&encoder, packed + size, sizeof packed - size, &count);
    }
    heatshrink_decoder_reset(&decoder);
    for (size_t at = 0; at < size; length += count) {
        heatshrink_decoder_sink(&decoder, packed + at, size - at, &count);
        at += count;
        heatshrink_decoder_poll(&decoder, unpacked + length, sizeof unpacked - length, &count);
    }
    uint32_t sum = size;
    for (size_t i = 0; i < length; i++) sum = mix(sum, unpacked[i]);
    return sum;
}
