/* A cooperative scheduler: a sorted list of timers whose callbacks arm them again. */
#include "bench.h"

struct timer {
    struct timer *next;
    uint32_t due;
    uint16_t period, fired;
    void (*callback)(struct timer *);
};

static struct timer *queue;
static uint32_t now, trace;

KERNEL void arm(struct timer *timer, uint16_t delay) {
    struct timer **link = &queue;
    timer->due = now + delay;
    while (*link && (int32_t)((*link)->due - timer->due) <= 0) link = &(*link)->next;
    timer->next = *link;
    *link = timer;
}

static void steady(struct timer *timer) { arm(timer, timer->period); }

static void backing_off(struct timer *timer) { arm(timer, timer->period << (timer->fired & 3)); }

static void logging(struct timer *timer) {
    trace = mix(trace, now);
    arm(timer, timer->period + (trace & 7));
}

uint32_t run(void) {
    static void (*const callbacks[])(struct timer *) = {steady, backing_off, logging, steady};
    static struct timer timers[14];
    uint16_t state = opaque(21);
    now = 0xfffff000;
    for (uint8_t i = 0; i < COUNT(timers); i++) {
        timers[i].period = 20 + (next_random(&state) & 127);
        timers[i].callback = callbacks[i & 3];
        arm(&timers[i], i);
    }
    for (uint16_t events = 0; events < 1200; events++) {
        struct timer *timer = queue;
        queue = timer->next;
        now = timer->due;
        timer->fired++;
        timer->callback(timer);
    }
    return mix(trace, timers[5].fired);
}
