/* Fixed-point filters: a 16-tap FIR, two biquad sections and a running median of three. */
#include "bench.h"

struct biquad {
    int16_t b0, b1, b2, a1, a2, x1, x2, y1, y2;
};

static int16_t saturate(int32_t x) { return x > 32767 ? 32767 : x < -32768 ? -32768 : x; }

KERNEL int16_t fir(const int16_t *samples, const int16_t *taps, uint8_t count) {
    int32_t sum = 1 << 14;
    for (uint8_t i = 0; i < count; i++) sum += (int32_t)samples[i] * taps[i];
    return saturate(sum >> 15);
}

KERNEL int16_t biquad(struct biquad *f, int16_t x) {
    int32_t sum = (int32_t)f->b0 * x + (int32_t)f->b1 * f->x1 + (int32_t)f->b2 * f->x2;
    int16_t y = saturate((sum - (int32_t)f->a1 * f->y1 - (int32_t)f->a2 * f->y2) >> 14);
    f->x2 = f->x1, f->x1 = x;
    f->y2 = f->y1, f->y1 = y;
    return y;
}

static int16_t median(int16_t a, int16_t b, int16_t c) {
    int16_t low = a < b ? a : b, high = a < b ? b : a;
    return c < low ? low : c > high ? high : c;
}

uint32_t run(void) {
    static const int16_t taps[16] = {-80,  -190, -60,  620,  1900, 3480, 4880, 5600,
                                     5600, 4880, 3480, 1900, 620,  -60,  -190, -80};
    static struct biquad sections[2] = {{1105, 2210, 1105, -18727, 6763}, {14000, -28000, 14000, -27600, 12000}};
    static int16_t signal[300];
    uint16_t state = opaque(8);
    uint32_t sum = 0;
    for (size_t i = 0; i < COUNT(signal); i++) signal[i] = (int16_t)next_random(&state) >> 2;
    for (size_t i = 0; i + 16 <= COUNT(signal); i++) {
        int16_t y = biquad(&sections[1], biquad(&sections[0], fir(signal + i, taps, 16)));
        sum = mix(sum, (uint16_t)median(y, signal[i], signal[i + 1]));
    }
    return sum;
}
