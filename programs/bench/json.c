/* A recursive-descent JSON parser that sums numbers and hashes strings. */
#include "bench.h"

struct parser {
    const char *at;
    int32_t total;
    uint16_t hash;
    uint8_t depth, deepest;
};

static char peek(struct parser *p) {
    while (*p->at == ' ' || *p->at == '\n') p->at++;
    return *p->at;
}

static int8_t string(struct parser *p) {
    if (peek(p) != '"') return 0;
    for (p->at++; *p->at != '"'; p->at++) {
        char c = *p->at;
        if (!c) return 0;
        if (c == '\\') c = *++p->at == 'n' ? '\n' : *p->at;
        p->hash = p->hash * 33u + (uint8_t)c;
    }
    p->at++;
    return 1;
}

static int8_t number(struct parser *p) {
    int8_t negative = *p->at == '-';
    const char *start = p->at += negative;
    int32_t value = 0;
    while (*p->at >= '0' && *p->at <= '9') value = value * 10 + (*p->at++ - '0');
    p->total += negative ? -value : value;
    return p->at != start;
}

static int8_t word(struct parser *p, const char *text) {
    while (*text)
        if (*p->at++ != *text++) return 0;
    return 1;
}

KERNEL int8_t parse_value(struct parser *p) {
    char open = peek(p);
    switch (open) {
    case '"': return string(p);
    case 't': return word(p, "true");
    case 'f': return word(p, "false");
    case 'n': return word(p, "null");
    case '[':
    case '{': break;
    default: return number(p);
    }
    char close = open == '[' ? ']' : '}';
    if (++p->depth > p->deepest) p->deepest = p->depth;
    p->at++;
    while (peek(p) != close) {
        if (open == '{' && !(string(p) && peek(p) == ':' && *++p->at)) return 0;
        if (!parse_value(p)) return 0;
        if (peek(p) == ',') p->at++;
    }
    p->at++;
    p->depth--;
    return 1;
}

uint32_t run(void) {
    static const char text[] = "{\"node\": \"boiler-7\", \"online\": true, \"fault\": null,\n"
                               " \"sensors\": [{\"id\": 12, \"samples\": [2150, 2163, -40, 99871], \"unit\": \"cK\"},\n"
                               "  {\"id\": 13, \"samples\": [], \"note\": \"line\\nbreak \\\"quoted\\\"\"}],\n"
                               " \"limits\": {\"low\": -273, \"high\": [[1, 2], [3, [400000]]], \"armed\": false}}";
    uint32_t sum = 0;
    for (uint16_t round = opaque(20); round; round--) {
        struct parser p = {text, round, 0, 0, 0};
        sum = mix(sum, parse_value(&p));
        sum = mix(sum, (uint32_t)p.total + p.hash + p.deepest);
    }
    return sum;
}
