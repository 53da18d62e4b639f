/* Each program repeats its work ROUNDS(n) times, some 400 million cycles in all, and returns a digest. */
#include <stdint.h>

#ifndef PERCENT
#define PERCENT 100
#endif
#define ROUNDS(n) (((uint32_t)(n) * PERCENT + 99) / 100)

static inline uint16_t next_random(void) {
    static uint16_t state = 1;
    state ^= state << 7;
    state ^= state >> 9;
    return state ^= state << 8;
}
