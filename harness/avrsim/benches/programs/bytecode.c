/* A stack machine following Collatz sequences: a jump table at every step. */
#include "bench.h"

enum { PUSH, DUP, DROP, ADD, MULTIPLY, HALVE, AND, XOR, JUMP, JUMP_IF_ZERO, STOP };

static uint8_t code[] = {
    DUP, PUSH, 1, XOR, JUMP_IF_ZERO, 23, DUP, PUSH, 1, AND, JUMP_IF_ZERO, 20,
    PUSH, 3, MULTIPLY, PUSH, 1, ADD, JUMP, 0, HALVE, JUMP, 0, DROP, STOP,
};

static __attribute__((noinline)) uint16_t steps(uint16_t start) {
    uint16_t stack[8], *top = stack + 1, count = 0;
    *top = start;
    for (const uint8_t *next = code;; count++)
        switch (*next++) {
        case PUSH: *++top = *next++; break;
        case DUP: top[1] = top[0], top++; break;
        case DROP: top--; break;
        case ADD: top--, top[0] += top[1]; break;
        case MULTIPLY: top--, top[0] *= top[1]; break;
        case HALVE: *top >>= 1; break;
        case AND: top--, top[0] &= top[1]; break;
        case XOR: top--, top[0] ^= top[1]; break;
        case JUMP: next = code + *next; break;
        case JUMP_IF_ZERO: next = *top-- ? next + 1 : code + *next; break;
        case STOP: return count;
        }
}

int main(void) {
    uint16_t total = 0;
    for (uint32_t round = 0; round < ROUNDS(16000); round++)
        total += steps(1 + next_random() % 600);
    return total & 0x7f;
}
