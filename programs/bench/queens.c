/* Recursion: counting the placements of seven queens, the towers of Hanoi, and permutations. */
#include "bench.h"

KERNEL uint16_t queens(uint8_t all, uint8_t columns, uint8_t left, uint8_t right) {
    if (columns == all) return 1;
    uint16_t count = 0;
    for (uint8_t open = all & ~(columns | left | right); open; open &= open - 1) {
        uint8_t place = open & -open;
        count += queens(all, columns | place, (left | place) << 1, (right | place) >> 1);
    }
    return count;
}

static uint8_t heights[3];
static uint16_t effort;

KERNEL void hanoi(uint8_t discs, uint8_t from, uint8_t to) {
    if (!discs) return;
    hanoi(discs - 1, from, 3 - from - to);
    effort += heights[from]-- + ++heights[to];
    hanoi(discs - 1, 3 - from - to, to);
}

/* Counts the orders in which no item keeps its place. */
KERNEL uint16_t derangements(uint8_t *items, uint8_t count) {
    if (!count--) return 1;
    uint16_t total = 0;
    for (uint8_t i = 0; i <= count; i++) {
        uint8_t chosen = items[i];
        if (chosen == count) continue;
        items[i] = items[count];
        total += derangements(items, count);
        items[i] = chosen;
    }
    return total;
}

uint32_t run(void) {
    uint8_t items[] = {0, 1, 2, 3, 4, 5, 6};
    hanoi(heights[0] = opaque(10), 0, 2);
    return mix(mix(queens(opaque(127), 0, 0, 0), effort), derangements(items, opaque(6)));
}
