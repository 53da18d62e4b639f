/* Multiple-precision products, and modular powers with 64-bit intermediates. */
#include "bench.h"

#define LIMBS 12

KERNEL void multiply(uint16_t *product, const uint16_t *a, const uint16_t *b, uint8_t limbs) {
    for (uint8_t i = 0; i < limbs; i++) product[i] = 0;
    for (uint8_t i = 0; i < limbs; i++) {
        uint32_t carry = 0;
        for (uint8_t j = 0; j < limbs; j++) {
            carry += (uint32_t)a[i] * b[j] + product[i + j];
            product[i + j] = carry;
            carry >>= 16;
        }
        product[i + limbs] = carry;
    }
}

/* The product modulo the prime 2^31 - 1. */
static uint32_t times(uint32_t a, uint32_t b) {
    uint64_t product = (uint64_t)a * b;
    uint32_t folded = (uint32_t)(product & 0x7fffffff) + (uint32_t)(product >> 31);
    return folded >= 0x7fffffff ? folded - 0x7fffffff : folded;
}

KERNEL uint32_t power(uint32_t base, uint32_t exponent) {
    uint32_t result = 1;
    for (; exponent; exponent >>= 1, base = times(base, base))
        if (exponent & 1) result = times(result, base);
    return result;
}

uint32_t run(void) {
    uint16_t number[LIMBS], square[2 * LIMBS], state = opaque(16);
    uint32_t sum = 0;
    for (uint8_t i = 0; i < LIMBS; i++) number[i] = next_random(&state);
    for (uint8_t round = 0; round < 16; round++) {
        multiply(square, number, number, LIMBS);
        for (uint8_t i = 0; i < LIMBS; i++) number[i] = square[i + LIMBS / 2];
        sum = mix(sum, power(number[0], (uint32_t)number[1] << 8));
    }
    return sum;
}
