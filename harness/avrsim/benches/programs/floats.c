/* A damped double pendulum in software floating point: the library's tangled assembly. */
#include <math.h>

#include "bench.h"

int main(void) {
    float upper = 2, lower = 1, upper_speed = 0, lower_speed = 0;
    for (uint32_t round = 0; round < ROUNDS(45000); round++) {
        float coupling = sinf(upper - lower) / sqrtf(1 + upper_speed * upper_speed);
        upper_speed += 0.01f * (-sinf(upper) - coupling);
        lower_speed += 0.01f * (-sinf(lower) + coupling);
        upper += 0.01f * upper_speed;
        lower += 0.01f * lower_speed;
    }
    return (int)(upper * 100) & 0x7f;
}
