/* What this costs is start-up and printing, and is subtracted from every benchmark. */
#include "bench.h"

uint32_t run(void) { return 0; }
