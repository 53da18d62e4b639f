/* The game of life on a torus, and a breadth-first search through what it leaves. */
#include "bench.h"

#define SIDE 16

KERNEL void generation(uint8_t *next, const uint8_t *cells) {
    for (int y = 0; y < SIDE; y++)
        for (int x = 0; x < SIDE; x++) {
            int around = 0;
            for (int dy = -1; dy <= 1; dy++)
                for (int dx = -1; dx <= 1; dx++)
                    around += cells[((y + dy) & (SIDE - 1)) * SIDE + ((x + dx) & (SIDE - 1))];
            next[y * SIDE + x] = around == 3 || (around == 4 && cells[y * SIDE + x]);
        }
}

/* The sum of the distances from cell 0 to each empty cell that it can reach. */
KERNEL unsigned explore(const uint8_t *walls) {
    static const int8_t moves[] = {1, -1, SIDE, -SIDE};
    uint8_t distance[SIDE * SIDE] = {1}, queue[SIDE * SIDE];
    unsigned head = 0, tail = 0, total = 0;
    queue[tail++] = 0;
    while (head < tail) {
        uint8_t from = queue[head++];
        total += distance[from];
        for (unsigned i = 0; i < COUNT(moves); i++) {
            uint8_t to = from + moves[i];
            if (walls[to] || distance[to]) continue;
            distance[to] = distance[from] + 1;
            queue[tail++] = to;
        }
    }
    return total;
}

uint32_t run(void) {
    static uint8_t boards[2][SIDE * SIDE];
    uint32_t sum = 0;
    fill_random(boards[0], sizeof boards[0], 15);
    for (size_t i = 0; i < sizeof boards[0]; i++) boards[0][i] = boards[0][i] < 90;
    for (uint8_t step = 0; step < 8; step++) {
        generation(boards[~step & 1], boards[step & 1]);
        sum = mix(sum, explore(boards[~step & 1]));
    }
    return sum;
}
