/* A sieve, then trial division of 32-bit numbers: byte stores and the shift-and-subtract loop. */
#include <string.h>

#include "bench.h"

static uint8_t composite[1500];

int main(void) {
    uint8_t found = 0;
    for (uint32_t round = 0; round < ROUNDS(2000); round++) {
        memset(composite, 0, sizeof composite);
        for (unsigned i = 2; i < sizeof composite; i++)
            if (!composite[i]) {
                for (unsigned j = 2 * i; j < sizeof composite; j += i)
                    composite[j] = 1;
                found += (2000003 + 2 * round) % i == 0;
            }
    }
    return found & 0x7f;
}
