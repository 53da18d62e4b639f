/* The library's quicksort on random words: indirect calls and unpredictable comparisons. */
#include <stdlib.h>

#include "bench.h"

static uint16_t words[600];

static int compare(const void *a, const void *b) {
    uint16_t x = *(const uint16_t *)a, y = *(const uint16_t *)b;
    return (x > y) - (x < y);
}

int main(void) {
    uint8_t digest = 0;
    for (uint32_t round = 0; round < ROUNDS(800); round++) {
        for (unsigned i = 0; i < 600; i++)
            words[i] = next_random();
        qsort(words, 600, sizeof *words, compare);
        digest += words[300];
    }
    return digest & 0x7f;
}
