/* What the benchmarks share. Each defines `run`, which returns a checksum that is the same on every target. */
#include <stddef.h>
#include <stdint.h>

uint32_t run(void);

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))

/* Keeps a kernel a function of its own with unknown arguments, as it would be in a library. */
#define KERNEL __attribute__((noinline))

/* The compiler cannot see through this, so it cannot compute a benchmark's answer itself. */
static inline uint16_t opaque(uint16_t value) {
    volatile uint16_t hidden = value;
    return hidden;
}

/* A 16-bit xorshift generator. */
static inline uint16_t next_random(uint16_t *state) {
    uint16_t x = *state;
    x ^= (uint16_t)(x << 7);
    x ^= x >> 9;
    x ^= (uint16_t)(x << 8);
    return *state = x;
}

static inline void fill_random(uint8_t *bytes, size_t count, uint16_t seed) {
    uint16_t state = opaque(seed);
    while (count--) *bytes++ = (uint8_t)next_random(&state);
}

static inline uint32_t mix(uint32_t sum, uint32_t value) { return (sum << 1 | sum >> 31) + value; }
