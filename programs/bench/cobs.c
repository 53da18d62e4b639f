/* Frames packets with consistent overhead byte stuffing, and passes them through a ring buffer to a decoder. */
#include "bench.h"

struct ring {
    uint8_t bytes[128], head, tail;
};

struct decoder {
    uint8_t packet[100], length, left, owes_zero;
};

KERNEL void send(struct ring *ring, const uint8_t *data, uint8_t length) {
    uint8_t code_at = ring->head++, code = 1;
    for (uint8_t i = 0; i < length; i++) {
        if (data[i]) {
            ring->bytes[ring->head++ & 127] = data[i];
            code++;
        } else {
            ring->bytes[code_at & 127] = code;
            code_at = ring->head++;
            code = 1;
        }
    }
    ring->bytes[code_at & 127] = code;
    ring->bytes[ring->head++ & 127] = 0;
}

/* Returns a packet's length when it is complete. */
KERNEL uint8_t accept(struct decoder *d, uint8_t byte) {
    if (!byte) {
        uint8_t length = d->left ? 0 : d->length;
        d->length = d->left = d->owes_zero = 0;
        return length;
    }
    if (d->length == sizeof d->packet) return 0;
    if (d->left) {
        d->packet[d->length++] = byte;
        d->left--;
    } else {
        if (d->owes_zero) d->packet[d->length++] = 0;
        d->owes_zero = 1;
        d->left = byte - 1;
    }
    return 0;
}

uint32_t run(void) {
    static struct ring ring;
    static struct decoder decoder;
    static uint8_t data[160];
    uint32_t sum = 0;
    fill_random(data, sizeof data, 3);
    for (uint8_t i = 0; i < sizeof data; i++) data[i] &= 0x83;
    for (uint8_t round = 0; round < 70; round++) {
        send(&ring, data + round, 20 + round);
        while (ring.tail != ring.head) {
            uint8_t length = accept(&decoder, ring.bytes[ring.tail++ & 127]);
            if (length) sum = mix(sum, length + decoder.packet[length / 2]);
        }
    }
    return sum;
}
