/* Dhrystone's hundred runs, with no clock, no output and no heap. */
#include "bench.h"
#include <stdio.h>
#include <stdlib.h>

static long long records[2][8], (*unused)[8] = records;

#define malloc(size) (unused++)
#define TIME
#define time(...) stopped_clock()
#define printf(...) 0
#define main dhrystone
#include "dhry_1.c"

long stopped_clock(void) { return 0; }

uint32_t run(void) {
    dhrystone();
    return mix(mix(Int_Glob, Arr_2_Glob[8][7]), Next_Ptr_Glob->variant.var_1.Int_Comp);
}
