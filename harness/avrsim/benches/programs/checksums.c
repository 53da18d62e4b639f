/* CRC-32 a bit at a time: short loops whose branches follow the data. */
#include "bench.h"

static uint8_t buffer[1024];

int main(void) {
    for (unsigned i = 0; i < sizeof buffer; i++)
        buffer[i] = next_random();
    uint32_t crc = ~0ul;
    for (uint32_t round = 0; round < ROUNDS(2500); round++)
        for (unsigned i = 0; i < sizeof buffer; i++) {
            crc ^= buffer[i];
            for (uint8_t bit = 0; bit < 8; bit++)
                crc = crc & 1 ? crc >> 1 ^ 0xedb88320 : crc >> 1;
        }
    return crc & 0x7f;
}
