/* Quicksort with insertion sort for short runs, heapsort, and binary search. */
#include "bench.h"

KERNEL void quicksort(int16_t *items, size_t count) {
    while (count > 8) {
        int16_t pivot = items[count / 2], *low = items, *high = items + count - 1;
        for (;; low++, high--) {
            while (*low < pivot) low++;
            while (*high > pivot) high--;
            if (low >= high) break;
            int16_t held = *low;
            *low = *high, *high = held;
        }
        quicksort(items, low - items);
        count -= low - items;
        items = low;
    }
    for (size_t i = 1; i < count; i++) {
        int16_t item = items[i];
        size_t j = i;
        for (; j && items[j - 1] > item; j--) items[j] = items[j - 1];
        items[j] = item;
    }
}

static void sift(uint32_t *heap, size_t at, size_t count) {
    uint32_t item = heap[at];
    for (size_t child; (child = 2 * at + 1) < count; at = child) {
        if (child + 1 < count && heap[child + 1] > heap[child]) child++;
        if (heap[child] <= item) break;
        heap[at] = heap[child];
    }
    heap[at] = item;
}

KERNEL void heap_sort(uint32_t *items, size_t count) {
    for (size_t i = count / 2; i--;) sift(items, i, count);
    while (count-- > 1) {
        uint32_t largest = items[0];
        items[0] = items[count], items[count] = largest;
        sift(items, 0, count);
    }
}

KERNEL size_t lower_bound(const int16_t *items, size_t count, int16_t key) {
    size_t low = 0;
    while (low < count) {
        size_t middle = (low + count) / 2;
        if (items[middle] < key) low = middle + 1;
        else count = middle;
    }
    return low;
}

uint32_t run(void) {
    static int16_t shorts[400];
    static uint32_t longs[150];
    uint16_t state = opaque(11);
    uint32_t sum = 0;
    for (size_t i = 0; i < COUNT(shorts); i++) shorts[i] = next_random(&state);
    for (size_t i = 0; i < COUNT(longs); i++) longs[i] = (uint32_t)next_random(&state) << 9 | i;
    quicksort(shorts, COUNT(shorts));
    heap_sort(longs, COUNT(longs));
    for (size_t i = 0; i < COUNT(longs); i++)
        sum = mix(sum, longs[i] + lower_bound(shorts, COUNT(shorts), next_random(&state)));
    return sum;
}
