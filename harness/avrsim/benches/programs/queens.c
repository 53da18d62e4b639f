/* Eight queens by backtracking: recursion, with pushes, pops and returns. */
#include "bench.h"

static uint8_t columns[8];

static __attribute__((noinline)) uint8_t is_safe(uint8_t row, uint8_t column) {
    for (uint8_t other = 0; other < row; other++) {
        int8_t across = columns[other] - column;
        if (across == 0 || across == row - other || across == other - row)
            return 0;
    }
    return 1;
}

static uint16_t solutions(uint8_t row) {
    if (row == 8)
        return 1;
    uint16_t count = 0;
    for (uint8_t column = 0; column < 8; column++)
        if (is_safe(row, column)) {
            columns[row] = column;
            count += solutions(row + 1);
        }
    return count;
}

int main(void) {
    uint16_t count = 0;
    for (uint32_t round = 0; round < ROUNDS(250); round++)
        count += solutions(0);
    return count & 0x7f;
}
