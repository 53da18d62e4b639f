/* LED effects: HSV to RGB, alpha blending in RGB565, and a 3x3 blur. */
#include "bench.h"

#define SIDE 20

struct rgb {
    uint8_t r, g, b;
};

static uint8_t scale(uint8_t x, uint8_t by) { return (uint16_t)x * by >> 8; }

KERNEL struct rgb from_hsv(uint8_t hue, uint8_t saturation, uint8_t value) {
    uint8_t sector = hue / 43, within = hue % 43 * 6, low = scale(value, 255 - saturation);
    uint8_t falling = scale(value, 255 - scale(saturation, within)),
            rising = scale(value, 255 - scale(saturation, 255 - within));
    switch (sector) {
    case 0: return (struct rgb){value, rising, low};
    case 1: return (struct rgb){falling, value, low};
    case 2: return (struct rgb){low, value, rising};
    case 3: return (struct rgb){low, falling, value};
    case 4: return (struct rgb){rising, low, value};
    default: return (struct rgb){value, low, falling};
    }
}

KERNEL uint16_t blend(uint16_t under, struct rgb over, uint8_t alpha) {
    uint8_t r = scale(under >> 8 & 0xf8, ~alpha) + scale(over.r, alpha);
    uint8_t g = scale(under >> 3 & 0xfc, ~alpha) + scale(over.g, alpha);
    uint8_t b = scale(under << 3, ~alpha) + scale(over.b, alpha);
    return (uint16_t)(r & 0xf8) << 8 | (g & 0xfc) << 3 | b >> 3;
}

KERNEL void blur(uint8_t (*out)[SIDE], uint8_t (*in)[SIDE]) {
    for (uint8_t y = 1; y < SIDE - 1; y++)
        for (uint8_t x = 1; x < SIDE - 1; x++) {
            uint16_t corners = in[y - 1][x - 1] + in[y - 1][x + 1] + in[y + 1][x - 1] + in[y + 1][x + 1];
            uint16_t sides = in[y - 1][x] + in[y][x - 1] + in[y][x + 1] + in[y + 1][x];
            out[y][x] = (corners + 2 * sides + 4 * in[y][x]) >> 4;
        }
}

uint32_t run(void) {
    static uint8_t heat[2][SIDE][SIDE];
    uint16_t pixel = 0;
    uint32_t sum = 0;
    for (uint8_t y = 0; y < SIDE; y++) fill_random(heat[0][y], SIDE, 14 + y);
    for (uint8_t frame = 0; frame < 4; frame++) {
        blur(heat[~frame & 1], heat[frame & 1]);
        for (uint8_t y = 0; y < SIDE; y++) {
            for (uint8_t x = 0; x < SIDE; x++)
                pixel = blend(pixel, from_hsv(x * 13 + y, 240, heat[~frame & 1][y][x]), 100 + y);
            sum = mix(sum, pixel);
        }
    }
    return sum;
}
