/* Builds a Huffman code, and packs and unpacks a message bit by bit. */
#include "bench.h"

#define SYMBOLS 32
#define ROOT (2 * SYMBOLS - 2)

static struct {
    uint16_t weight;
    uint8_t parent, child[2];
} tree[ROOT + 1];

KERNEL void build(void) {
    for (uint8_t made = SYMBOLS; made <= ROOT; made++)
        for (uint8_t side = 0; side < 2; side++) {
            uint8_t lightest = made;
            for (uint8_t i = 0; i < made; i++)
                if (!tree[i].parent && (lightest == made || tree[i].weight < tree[lightest].weight)) lightest = i;
            tree[lightest].parent = made;
            tree[made].child[side] = lightest;
            tree[made].weight += tree[lightest].weight;
        }
}

KERNEL uint16_t pack(uint8_t *bits, const uint8_t *message, size_t length) {
    uint16_t at = 0;
    while (length--) {
        uint32_t code = 1;
        for (uint8_t node = *message++; node != ROOT; node = tree[node].parent)
            code = code << 1 | (tree[tree[node].parent].child[1] == node);
        for (; code != 1; code >>= 1, at++)
            if (code & 1) bits[at / 8] |= 0x80 >> at % 8;
    }
    return at;
}

KERNEL uint32_t unpack(const uint8_t *bits, uint16_t count) {
    uint32_t sum = 0;
    uint8_t node = ROOT;
    for (uint16_t at = 0; at < count; at++) {
        node = tree[node].child[bits[at / 8] >> (7 - at % 8) & 1];
        if (node < SYMBOLS) sum = mix(sum, node), node = ROOT;
    }
    return sum;
}

uint32_t run(void) {
    static uint8_t message[600], bits[400];
    fill_random(message, sizeof message, 17);
    for (size_t i = 0; i < sizeof message; i++) tree[message[i] = message[i] >> 3 & (message[i] | 17)].weight++;
    build();
    return unpack(bits, pack(bits, message, sizeof message));
}
