/* Uses what a static C library asks of a linker: thread-local storage, indirect functions, start-up tables, section
   bounds, weak and common symbols, and unwinding. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

__thread int counted = 5;
static __thread char aligned[3] __attribute__((aligned(64)));
static __thread volatile long local = 70;
int common[3] __attribute__((common));
extern void absent(void) __attribute__((weak));

__attribute__((used, section("numbers"))) static const int one = 1, two = 2;
extern const int __start_numbers[], __stop_numbers[];

static volatile int order, cleaned;
__attribute__((constructor)) static void third(void) { order = order * 10 + 3; }
__attribute__((constructor(300))) static void second(void) { order = order * 10 + 2; }
__attribute__((constructor(200))) static void first(void) { order = order * 10 + 1; }
__attribute__((destructor)) static void last(void) { puts("done"); }

static void clean(int *value) { cleaned = *value; }

void unused(void) {
    int value __attribute__((cleanup(clean))) = 1;
    pthread_exit(NULL);
}

static void *worker(void *argument) {
    int value __attribute__((cleanup(clean))) = counted + local++ + aligned[1];
    pthread_exit(argument);
}

int main(int count, char **words) {
    pthread_t thread;
    counted += count;
    aligned[1] = 9;
    pthread_create(&thread, NULL, worker, NULL);
    pthread_join(thread, NULL);
    size_t (*volatile length)(const char *) = strlen;
    char *volatile address = aligned;
    printf("%d %ld %d %d %d ", counted, local, (int)((size_t)address % 64), cleaned, order);
    printf("%d %d %d %d\n", (int)(__stop_numbers - __start_numbers), !absent, common[2], (int)length("four"));
    return words[0] ? 7 : 1;
}
