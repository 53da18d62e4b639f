/* The definitions that CoreMark asks of a port. Ours has no clock and no output. */
#include "bench.h"

#define SEED_METHOD SEED_VOLATILE
#define MEM_METHOD MEM_STATIC
#define MULTITHREAD 1
#define align_mem(address) (void *)(((uintptr_t)(address) + 3) & ~(uintptr_t)3)
#define ee_printf(...) 0

typedef uint8_t ee_u8, core_portable;
typedef int16_t ee_s16;
typedef uint16_t ee_u16;
typedef int32_t ee_s32;
typedef uint32_t ee_u32, CORE_TICKS;
typedef uintptr_t ee_ptr_int;
typedef size_t ee_size_t;
