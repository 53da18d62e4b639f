/* Two iterations of CoreMark's work, with the seeds of its performance run. This gives no CoreMark score. */
#include "coremark.h"

#define PART 666

volatile ee_s32 seed1_volatile, seed2_volatile, seed3_volatile, seed4_volatile, seed5_volatile;

uint32_t run(void) {
    static union {
        list_head aligned;
        ee_u8 bytes[PART + 6];
    } blocks[3];
    static core_results work = {.seed3 = 0x66, .size = PART, .execs = ALL_ALGORITHMS_MASK};
    work.list = core_list_init(PART, &blocks[0].aligned, 0);
    core_init_matrix(PART, blocks[1].bytes, 0, &work.mat);
    core_init_state(PART, 0, work.memblock[3] = blocks[2].bytes);
    for (uint8_t half = 0; half < 4; half++) {
        ee_u16 crc = core_bench_list(&work, half % 2 ? -1 : 1);
        work.crc = crcu16(crc, work.crc);
    }
    return (uint32_t)work.crc << 16 | work.crcstate;
}
