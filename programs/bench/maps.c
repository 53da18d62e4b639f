/* A binary search tree and an open-addressing hash table, filled with the same keys. */
#include "bench.h"

#define SLOTS 256

struct node {
    struct node *child[2];
    uint16_t key, count;
};

static struct node pool[200], *spare = pool;
static struct slot {
    uint16_t key, count;
} table[SLOTS];

KERNEL void tree_add(struct node **link, uint16_t key) {
    while (*link && (*link)->key != key) link = &(*link)->child[key > (*link)->key];
    if (!*link) (*link = spare++)->key = key;
    (*link)->count++;
}

KERNEL struct slot *find(uint16_t key) {
    uint8_t at = (uint16_t)(key * 40503u) >> 8;
    for (uint8_t step = 1; table[at].count && table[at].key != key; step++) at += step;
    return &table[at];
}

KERNEL uint32_t walk(const struct node *node, uint32_t sum) {
    for (; node; node = node->child[1])
        sum = mix(walk(node->child[0], sum), node->key + (node->count == find(node->key)->count));
    return sum;
}

uint32_t run(void) {
    struct node *root = NULL;
    uint16_t state = opaque(12);
    for (uint16_t i = 0; i < 900; i++) {
        uint16_t key = next_random(&state) % COUNT(pool) * 131;
        struct slot *slot = find(key);
        slot->key = key;
        slot->count++;
        tree_add(&root, key);
    }
    return walk(root, 0);
}
