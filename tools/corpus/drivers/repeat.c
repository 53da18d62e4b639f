/* Runs one benchmark REPEATS times, and prints a checksum of its results. */
#include "bench.h"
#include <stdio.h>

int main(void) {
    uint32_t checksum = 0;
    for (uint32_t turn = 0; turn < REPEATS; turn++) checksum = mix(checksum, run());
    printf("%lx", (unsigned long)checksum);
    return 0;
}
