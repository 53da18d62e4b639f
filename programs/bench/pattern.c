/* Text search: a backtracking matcher for `.`, `*`, `+` and classes, and edit distance. */
#include "bench.h"

static const char *item_end(const char *pattern) {
    if (*pattern != '[') return pattern + 1;
    while (*pattern++ != ']') {}
    return pattern;
}

static int accepts(const char *item, char c) {
    if (!c || *item != '[') return c && (*item == '.' || *item == c);
    for (item++; *item != ']'; item += 3)
        if (c >= item[0] && c <= item[2]) return 1;
    return 0;
}

KERNEL const char *match(const char *pattern, const char *text) {
    while (*pattern) {
        const char *rest = item_end(pattern);
        if (*rest == '*' || *rest == '+') {
            const char *least = text + (*rest == '+');
            while (accepts(pattern, *text)) text++;
            for (const char *end; text >= least; text--)
                if ((end = match(rest + 1, text))) return end;
            return NULL;
        }
        if (!accepts(pattern, *text++)) return NULL;
        pattern = rest;
    }
    return text;
}

KERNEL uint8_t edit_distance(const char *a, const char *b, uint8_t length) {
    uint8_t row[33];
    for (uint8_t j = 0; j <= length; j++) row[j] = j;
    for (; *a; a++) {
        uint8_t diagonal = row[0]++;
        for (uint8_t j = 1; j <= length; j++) {
            uint8_t best = diagonal + (*a != b[j - 1]);
            diagonal = row[j];
            if (diagonal + 1 < best) best = diagonal + 1;
            if (row[j - 1] + 1 < best) best = row[j - 1] + 1;
            row[j] = best;
        }
    }
    return row[length];
}

uint32_t run(void) {
    static const char log[] =
        " 12:04:55 pump2 start flow=31 l/min; 12:09:10 valve7 stuck at 45%; 12:11:02 pump2 stop code=E17";
    static const char *const patterns[] = {"[0-9]+:[0-9]+:[0-9]+", "[a-z]+[0-9] st.*;", "code=[A-Z0-9]+", "v.*e.*x"};
    uint32_t sum = 0;
    for (size_t i = 0; i < COUNT(patterns); i++) {
        for (const char *start = log + opaque(1); *start; start++) {
            const char *end = match(patterns[i], start);
            if (end) sum = mix(sum, end - start);
        }
        sum = mix(sum, edit_distance(patterns[i], log + 10 * i, 32));
    }
    return sum;
}
