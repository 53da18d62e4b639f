/* Calls, and is called by, programs that spillc compiled. Prints the line of each check that fails. */
#include <stdint.h>
#include <stdio.h>
#include <string.h>

#define CHECK(holds) ((holds) ? 0 : printf("line %d\n", __LINE__))

/* reports/avr-nested-call-frames.ll */
void record_product(uint64_t, uint64_t, _Bool), record_division(uint64_t, uint64_t);
static uint64_t recorded[3];

void record(uint64_t a, uint64_t b, uint64_t c) { recorded[0] = a, recorded[1] = b, recorded[2] = c; }

/* memory/globals.ll */
int32_t weighted_sum(void);
uint32_t count(uint32_t);
extern uint32_t counter;

/* arithmetic/divide.ll, which needs helpers from libgcc and helpers that travel in its object */
void divide16(int16_t *, int16_t, int16_t), divide64(int64_t *, int64_t, int64_t);

static void portable(void) {
    const uint64_t a = 0x123456789abcdef1, b = 0xfedcba9876543211;
    record_product(a, b, 1);
    CHECK(recorded[0] == b && recorded[1] == (a | b) * a && recorded[2] == (a | b));
    record_division(b, 1000003);
    CHECK(recorded[0] == b && recorded[1] == b % 1000003 && recorded[2] == b / 1000003);

    CHECK(weighted_sum() == 209009);
    counter = 5;
    CHECK(count(70000) == 5 && counter == 70005);

    int16_t narrow[4];
    int64_t wide[4];
    divide16(narrow, -1000, 7);
    CHECK(narrow[0] == 64536u / 7 && narrow[1] == 64536u % 7 && narrow[2] == -142 && narrow[3] == -6);
    divide64(wide, b, 77777);
    CHECK(wide[0] == b / 77777 && wide[1] == b % 77777 && wide[2] == (int64_t)b / 77777 && wide[3] == (int64_t)b % 77777);
}

#if defined __AVR__

/* reports/avr-pointer-class.ll */
void make_ring(void), start_queue(void **);
static void *nodes[3][2];

void *new_node(void) {
    static uint8_t used;
    return memset(nodes[used++], 0x77, sizeof nodes[0]);
}

void lock(void) {}

static void report(void) {
    void *queue[2] = {queue, queue};
    make_ring();
    CHECK(nodes[0][0] == nodes[1] && nodes[1][0] == nodes[0]);
    start_queue(queue);
    CHECK(queue[0] == &nodes[2][1] && !queue[1] && !memcmp(nodes[2], "\x77\0\x77\x77", 4));
}

#elif defined __s390x__

/* reports/s390x-scavenging.ll */
void fill_columns(const char *);
static _Alignas(8) const char cell[16] = "sixteen letters";
static int filled;

void inspect(const char *table) {
    for (int row = 0; row < 3; row++)
        for (int column = 0; column < 4; column++) filled += !memcmp(table + 1200 * row + 320 * column, cell, 16);
}

static void report(void) {
    fill_columns(cell);
    CHECK(filled == 12);
}

#elif defined __i386__

/* reports/i686-coverage-counters.ll */
#include <sys/mman.h>

struct shaded {
    uint8_t bytes[6];
} shade(const uint8_t *floor, const uint8_t *pixels, double weight);

/* C cannot return three bytes in AL, DL and CL. This returns the colour's bytes in reverse. */
__asm__(".text\n.globl blend\nblend: mov 4(%esp), %ecx\nmov 2(%ecx), %al\nmov 1(%ecx), %dl\nmov (%ecx), %cl\nret");

static void report(void) {
    const int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE;
    uint64_t *counters = mmap((void *)0x20400000, 4096, PROT_READ | PROT_WRITE, flags, -1, 0);
    counters[8] = 0xffffffff;
    struct shaded result = shade((uint8_t[]){50, 60, 70}, (uint8_t[]){10, 200, 70, 255, 59, 0}, 0.25);
    CHECK(!memcmp(result.bytes, (uint8_t[]){70, 200, 50, 70, 60, 255}, 6));
    for (int i = 0; i < 8; i++) CHECK(counters[i] == 1);
    CHECK(counters[8] == 0x100000000);
}

#else

/* memory/thread-local.ll */
int64_t enter(int64_t);
extern __thread int64_t total;

static void report(void) {
    total = 100;
    CHECK(enter(1000) == 1142 && total == 1100);
}

#endif

int main(void) {
    portable();
    report();
    puts("done");
}
