/* Text that compresses about as well as a log file. */
#include "bench.h"

static inline void fill_with_words(uint8_t *text, size_t length) {
    static const char *const words[] = {"pump ", "valve ", "open ", "closed ", "pressure=", "17\n", "ok ", "4096 "};
    uint16_t state = opaque(1);
    for (const char *word = ""; length; length--) {
        if (!*word) word = words[next_random(&state) % COUNT(words)];
        *text++ = *word++;
    }
}
