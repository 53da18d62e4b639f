/* Draws lines, circles and shifted sprites on a 128x64 monochrome display. */
#include "bench.h"

static uint8_t screen[8][128];

static void toggle(int16_t x, int16_t y) {
    if (x >= 0 && x < 128 && y >= 0 && y < 64) screen[y >> 3][x] ^= 1 << (y & 7);
}

KERNEL void line(int16_t x, int16_t y, int16_t to_x, int16_t to_y) {
    int16_t dx = to_x > x ? to_x - x : x - to_x, dy = to_y > y ? y - to_y : to_y - y, error = dx + dy;
    int8_t step_x = to_x > x ? 1 : -1, step_y = to_y > y ? 1 : -1;
    while (toggle(x, y), x != to_x || y != to_y) {
        int16_t twice = 2 * error;
        if (twice >= dy) error += dy, x += step_x;
        if (twice <= dx) error += dx, y += step_y;
    }
}

KERNEL void circle(int16_t cx, int16_t cy, int16_t radius) {
    for (int16_t x = radius, y = 0, error = 1 - radius; x >= y;) {
        toggle(cx + x, cy + y), toggle(cx - x, cy + y), toggle(cx + x, cy - y), toggle(cx - x, cy - y);
        toggle(cx + y, cy + x), toggle(cx - y, cy + x), toggle(cx + y, cy - x), toggle(cx - y, cy - x);
        y++;
        error += error < 0 ? 2 * y + 1 : 2 * (y - --x) + 1;
    }
}

KERNEL void blit(const uint8_t *columns, uint8_t width, uint8_t x, uint8_t y) {
    for (uint8_t i = 0; i < width && x + i < 128; i++) {
        uint16_t bits = (uint16_t)columns[i] << (y & 7);
        screen[y >> 3][x + i] |= bits;
        if (y < 56) screen[(y >> 3) + 1][x + i] |= bits >> 8;
    }
}

uint32_t run(void) {
    static const uint8_t ship[] = {0x18, 0x3c, 0x7e, 0xdb, 0xff, 0x24, 0x5a, 0xa5, 0x5a, 0x24, 0x18, 0x18};
    uint16_t state = opaque(13);
    uint32_t sum = 0;
    for (uint8_t i = 0; i < 40; i++) {
        uint16_t a = next_random(&state), b = next_random(&state);
        line(a & 127, a >> 10, (b & 255) - 64, b >> 10);
        circle(b & 127, a >> 10, i / 2 + 2);
        blit(ship, sizeof ship, a >> 3 & 127, b >> 4 & 63);
    }
    for (uint8_t page = 0; page < 8; page++)
        for (uint8_t x = 0; x < 128; x++) sum = mix(sum, screen[page][x]);
    return sum;
}
