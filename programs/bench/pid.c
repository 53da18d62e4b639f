/* A motor's control loop: a calibration table, a PID controller with limits, and an integer square root. */
#include "bench.h"

struct controller {
    int16_t kp, ki, kd, previous;
    int32_t integral;
};

static int32_t clamp(int32_t x, int32_t limit) { return x > limit ? limit : x < -limit ? -limit : x; }

KERNEL int16_t calibrate(uint16_t reading) {
    static const int16_t curve[] = {-2000, -1350, -820, -380, 0, 410, 870, 1400, 2050};
    uint8_t segment = reading >> 7 & 7;
    return curve[segment] + (int32_t)(curve[segment + 1] - curve[segment]) * (reading & 127) / 128;
}

KERNEL int16_t control(struct controller *c, int16_t target, int16_t measured) {
    int16_t error = target - measured;
    c->integral = clamp(c->integral + (int32_t)c->ki * error, 4000000);
    int32_t drive = (int32_t)c->kp * error + c->integral / 16 - (int32_t)c->kd * (measured - c->previous);
    c->previous = measured;
    return clamp(drive >> 8, 1000);
}

KERNEL uint16_t square_root(uint32_t x) {
    uint32_t root = 0;
    for (uint32_t bit = 1ul << 30; bit; bit >>= 2) {
        uint32_t trial = root + bit;
        root >>= 1;
        if (x >= trial) x -= trial, root += bit;
    }
    return root;
}

uint32_t run(void) {
    struct controller c = {300, 90, 500, 0, 0};
    int16_t position = opaque(100);
    uint32_t squares = 0, sum = 0;
    for (uint16_t tick = 0; tick < 800; tick++) {
        int16_t drive = control(&c, tick & 128 ? 900 : -600, calibrate(position));
        position = 512 + clamp(position - 512 + drive / 20, 500);
        squares += (int32_t)drive * drive;
        if (tick % 8 == 7) sum = mix(sum, square_root(squares)), squares = 0;
    }
    return sum;
}
