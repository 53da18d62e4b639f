/* Parses GPS sentences a byte at a time, as a UART handler would. */
#include "bench.h"

struct receiver {
    enum { IDLE, BODY, CHECK_HIGH, CHECK_LOW } state;
    uint8_t field, parity, claimed, good;
    uint32_t number, pending[4], fix[4];
};

static uint8_t hex(char c) { return c <= '9' ? c - '0' : c - 'A' + 10; }

KERNEL void receive(struct receiver *r, char c) {
    if (c == '$') {
        r->state = BODY;
        r->field = r->parity = 0;
        r->number = 0;
        return;
    }
    switch (r->state) {
    case IDLE: break;
    case BODY:
        if (c == '*') {
            r->state = CHECK_HIGH;
            break;
        }
        r->parity ^= c;
        if (c >= '0' && c <= '9') r->number = r->number * 10 + (c - '0');
        if (c != ',') break;
        if (r->field == 1) r->pending[0] = r->number;
        if (r->field == 2 || r->field == 4) r->pending[r->field / 2] = r->number;
        if (r->field == 9) r->pending[3] = r->number;
        r->field++;
        r->number = 0;
        break;
    case CHECK_HIGH:
        r->claimed = hex(c) << 4;
        r->state = CHECK_LOW;
        break;
    case CHECK_LOW:
        if ((r->claimed | hex(c)) == r->parity) {
            for (uint8_t i = 0; i < 4; i++) r->fix[i] = r->pending[i];
            r->good++;
        }
        r->state = IDLE;
    }
}

uint32_t run(void) {
    static const char stream[] = "$GPGGA,081530,5213.447,N,00008.102,E,1,09,0.8,21.5,M,47.0,M,,*70\r\n"
                                 "noise$GPGGA,081531,5213.451,N,00008.1,E,1,07,1.1,21.7,M,47.0,M,,*00\r\n";
    struct receiver r = {0};
    for (uint16_t round = opaque(40); round; round--)
        for (const char *c = stream; *c; c++) receive(&r, *c);
    return mix(mix(mix(mix(r.good, r.fix[0]), r.fix[1]), r.fix[2]), r.fix[3]);
}
