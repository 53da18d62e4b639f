/* Shortest paths through a sparse graph, with a binary heap. It counts in `int`, as code from larger machines does. */
#include "bench.h"

enum { NODES = 96, DEGREE = 4, FAR = 30000 };

struct edge {
    int to, length;
};

struct entry {
    int distance, node;
};

static struct edge edges[NODES][DEGREE];
static struct entry heap[NODES * DEGREE + 1];
static int distances[NODES], waiting;

static void offer(int distance, int node) {
    int place = waiting++;
    for (; place > 0 && heap[(place - 1) / 2].distance > distance; place = (place - 1) / 2)
        heap[place] = heap[(place - 1) / 2];
    heap[place] = (struct entry){distance, node};
}

static struct entry take(void) {
    struct entry nearest = heap[0], last = heap[--waiting];
    int place = 0;
    for (int child = 1; child < waiting; place = child, child = 2 * child + 1) {
        if (child + 1 < waiting && heap[child + 1].distance < heap[child].distance) child++;
        if (last.distance <= heap[child].distance) break;
        heap[place] = heap[child];
    }
    heap[place] = last;
    return nearest;
}

KERNEL void explore(int start) {
    for (int node = 0; node < NODES; node++) distances[node] = FAR;
    distances[start] = 0;
    offer(0, start);
    while (waiting) {
        struct entry here = take();
        if (here.distance > distances[here.node]) continue;
        for (int i = 0; i < DEGREE; i++) {
            const struct edge *edge = &edges[here.node][i];
            int distance = here.distance + edge->length;
            if (distance < distances[edge->to]) offer(distances[edge->to] = distance, edge->to);
        }
    }
}

uint32_t run(void) {
    uint16_t state = opaque(77);
    uint32_t sum = 0;
    for (int node = 0; node < NODES; node++)
        for (int i = 0; i < DEGREE; i++) {
            uint16_t bits = next_random(&state);
            edges[node][i] = (struct edge){i ? (bits >> 8) % NODES : (node + 1) % NODES, 1 + (bits & 63)};
        }
    for (int start = 0; start < NODES; start += 16) {
        explore(start);
        for (int node = 0; node < NODES; node++) sum = mix(sum, (uint32_t)distances[node]);
    }
    return sum;
}
