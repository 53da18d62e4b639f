/* Runs one benchmark and prints its checksum, in the same number of instructions whatever that is. */
#include "bench.h"
#include <stdio.h>

int main(void) {
    uint32_t checksum = run();
    for (uint8_t digit = 0; digit < 8; digit++, checksum <<= 4) putchar("0123456789abcdef"[checksum >> 28]);
    return 0;
}
