/* Printing numbers and reading them back: a wide spread of library code, with frames and variable arguments. */
#include <stdio.h>

#include "bench.h"

int main(void) {
    char text[64], word[16];
    uint8_t digest = 0;
    for (uint32_t round = 0; round < ROUNDS(45000); round++) {
        long number;
        unsigned hex;
        snprintf(text, sizeof text, "%ld %04x %-8s|", (long)next_random() * round, next_random(), round & 1 ? "odd" : "even");
        digest += sscanf(text, "%ld %x %15s", &number, &hex, word) + number + hex + word[1];
    }
    return digest & 0x7f;
}
