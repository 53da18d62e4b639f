/* A Modbus RTU server: checks each frame's CRC, reads or writes registers, and builds the reply. */
#include "bench.h"

static uint16_t registers[32];

KERNEL uint8_t seal(uint8_t *frame, uint8_t length) {
    uint16_t crc = 0xffff;
    for (uint8_t i = 0; i < length; i++) {
        crc ^= frame[i];
        for (uint8_t bit = 0; bit < 8; bit++) crc = crc & 1 ? crc >> 1 ^ 0xa001 : crc >> 1;
    }
    frame[length] = crc;
    frame[length + 1] = crc >> 8;
    return length + 2;
}

static uint16_t field(const uint8_t *at) { return (uint16_t)at[0] << 8 | at[1]; }

static uint8_t refuse(uint8_t *frame, uint8_t reason) {
    frame[1] |= 0x80;
    frame[2] = reason;
    return seal(frame, 3);
}

KERNEL uint8_t serve(uint8_t *frame, uint8_t length) {
    uint16_t claimed = field(frame + length - 2), first = field(frame + 2), operand = field(frame + 4);
    seal(frame, length - 2);
    if (claimed != field(frame + length - 2) || frame[0] != 17) return 0;
    if (first >= COUNT(registers)) return refuse(frame, 2);
    switch (frame[1]) {
    case 3:
        if (operand > COUNT(registers) - first) return refuse(frame, 3);
        frame[2] = 2 * operand;
        for (uint8_t i = 0; i < operand; i++) {
            frame[3 + 2 * i] = registers[first + i] >> 8;
            frame[4 + 2 * i] = registers[first + i];
        }
        return seal(frame, 3 + frame[2]);
    case 6: registers[first] = operand; return length;
    default: return refuse(frame, 1);
    }
}

uint32_t run(void) {
    uint16_t state = opaque(77);
    uint32_t sum = 0;
    for (uint8_t round = 0; round < 120; round++) {
        uint16_t r = next_random(&state);
        uint8_t frame[72] = {17, r & 0x100 ? 3 : r & 0x600 ? 6 : 9, 0, r >> 11, r & 0x100 ? 0 : r, r & 15};
        uint8_t length = serve(frame, seal(frame, 6));
        sum = mix(sum, length ? field(frame + length - 2) : 0);
    }
    return sum;
}
