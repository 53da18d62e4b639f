/* A 64-point fixed-point FFT, with twiddle factors from CORDIC. */
#include "bench.h"

#define POINTS 64

struct complex {
    int16_t re, im;
};

/* The angle is in 65,536ths of a turn, and at most a quarter of one. The result is scaled by 2^14. */
KERNEL struct complex unit(int16_t angle) {
    static const int16_t steps[] = {8192, 4836, 2555, 1297, 651, 326, 163, 81, 41, 20, 10, 5};
    int16_t x = 9949, y = 0;
    for (uint8_t i = 0; i < COUNT(steps); i++) {
        int16_t dx = y >> i, dy = x >> i;
        if (angle >= 0) x -= dx, y += dy, angle -= steps[i];
        else x += dx, y -= dy, angle += steps[i];
    }
    return (struct complex){x, y};
}

KERNEL void transform(struct complex *data, const struct complex *twiddles) {
    for (uint8_t i = 1, j = 0; i < POINTS; i++) {
        uint8_t bit = POINTS / 2;
        for (; j & bit; bit >>= 1) j ^= bit;
        j |= bit;
        if (i < j) {
            struct complex held = data[i];
            data[i] = data[j], data[j] = held;
        }
    }
    for (uint8_t half = 1, stride = POINTS / 2; half < POINTS; half *= 2, stride /= 2)
        for (uint8_t k = 0; k < half; k++) {
            struct complex w = twiddles[k * stride];
            for (uint8_t i = k; i < POINTS; i += 2 * half) {
                struct complex *a = &data[i], *b = a + half;
                int16_t re = ((int32_t)w.re * b->re + (int32_t)w.im * b->im) >> 15;
                int16_t im = ((int32_t)w.re * b->im - (int32_t)w.im * b->re) >> 15;
                b->re = (a->re >> 1) - re, b->im = (a->im >> 1) - im;
                a->re = (a->re >> 1) + re, a->im = (a->im >> 1) + im;
            }
        }
}

uint32_t run(void) {
    static struct complex data[POINTS], twiddles[POINTS / 2];
    uint16_t state = opaque(10);
    uint32_t sum = 0;
    for (uint8_t i = 0; i < POINTS / 4; i++) {
        twiddles[i] = unit(i * 1024);
        twiddles[i + POINTS / 4] = (struct complex){-twiddles[i].im, twiddles[i].re};
    }
    for (uint8_t round = 0; round < 6; round++) {
        for (uint8_t i = 0; i < POINTS; i++) data[i] = (struct complex){(int16_t)next_random(&state) >> 2, 0};
        transform(data, twiddles);
        sum = mix(sum, (uint16_t)data[round].re + ((uint32_t)(uint16_t)data[9].im << 16));
    }
    return sum;
}
