/* A stack machine's interpreter, running a program that counts the steps of Collatz sequences. */
#include "bench.h"

enum { PUSH, LOAD, STORE, DUP, ADD, SUB, MUL, AND, SHR, LESS, JUMP, JUMP_IF_ZERO, HALT };

KERNEL uint16_t interpret(const uint8_t *code, uint16_t *variables) {
    uint16_t stack[8], *top = stack;
    for (const uint8_t *pc = code;;) {
        switch (*pc++) {
        case PUSH: *++top = *pc++; break;
        case LOAD: *++top = variables[*pc++]; break;
        case STORE: variables[*pc++] = *top--; break;
        case DUP: top[1] = *top, top++; break;
        case ADD: top--, *top += top[1]; break;
        case SUB: top--, *top -= top[1]; break;
        case MUL: top--, *top *= (unsigned)top[1]; break;
        case AND: top--, *top &= top[1]; break;
        case SHR: *top >>= 1; break;
        case LESS: top--, *top = *top < top[1]; break;
        case JUMP: pc = code + *pc; break;
        case JUMP_IF_ZERO: pc = *top-- ? pc + 1 : code + *pc; break;
        default: return *top;
        }
    }
}

uint32_t run(void) {
    static const uint8_t program[] = {
        /*  0 */ PUSH, 1, LOAD, 0, LESS, JUMP_IF_ZERO, 35,
        /*  7 */ LOAD, 1, PUSH, 1, ADD, STORE, 1,
        /* 14 */ LOAD, 0, DUP, PUSH, 1, AND, JUMP_IF_ZERO, 28,
        /* 22 */ PUSH, 3, MUL, PUSH, 1, ADD,
        /* 28 */ SHR, PUSH, 0, SUB, DUP, JUMP, 38,
        /* 35 */ LOAD, 1, HALT,
        /* 38 */ STORE, 0, STORE, 2, JUMP, 0,
    };
    uint32_t sum = 0;
    for (uint16_t start = opaque(40); start; start--) {
        uint16_t variables[3] = {start, 0, 0};
        sum = mix(sum, interpret(program, variables));
    }
    return sum;
}
