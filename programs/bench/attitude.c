/* Single-precision floats: a Kalman filter of two states, and rotations by a 3x3 matrix. */
#include "bench.h"

struct filter {
    float angle, bias, p[2][2];
};

KERNEL float estimate(struct filter *f, float measured, float rate, float dt) {
    f->angle += dt * (rate - f->bias);
    f->p[0][0] += dt * (dt * f->p[1][1] - f->p[0][1] - f->p[1][0] + 0.001f);
    f->p[0][1] -= dt * f->p[1][1];
    f->p[1][0] -= dt * f->p[1][1];
    f->p[1][1] += 0.003f * dt;
    float spread = f->p[0][0] + 0.03f, gain[2] = {f->p[0][0] / spread, f->p[1][0] / spread},
          surprise = measured - f->angle;
    f->angle += gain[0] * surprise;
    f->bias += gain[1] * surprise;
    for (int row = 1; row >= 0; row--)
        for (int column = 0; column < 2; column++) f->p[row][column] -= gain[row] * f->p[0][column];
    return f->angle;
}

KERNEL void turn(float *vector, const float (*matrix)[3]) {
    float x = vector[0], y = vector[1], z = vector[2];
    for (int row = 0; row < 3; row++) vector[row] = matrix[row][0] * x + matrix[row][1] * y + matrix[row][2] * z;
}

uint32_t run(void) {
    static const float rotation[3][3] = {{0.36f, 0.48f, -0.8f}, {-0.8f, 0.6f, 0}, {0.48f, 0.64f, 0.6f}};
    struct filter f = {0};
    float gravity[3] = {0, 0, 9.81f};
    uint16_t state = opaque(18);
    uint32_t sum = 0;
    for (uint8_t i = 0; i < 50; i++) {
        turn(gravity, rotation);
        sum = mix(sum, (int32_t)(estimate(&f, gravity[0], (int8_t)next_random(&state) / 16.0f, 0.01f) * 1000));
    }
    return sum;
}
