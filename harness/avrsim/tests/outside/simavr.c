/* Runs flash images in libsimavr, at its best speed, until they sleep with interrupts off.
 *
 * Usage: simavr DEVICE CYCLE-LIMIT
 * In, for each image:  u32 length, the bytes.
 * Out, for each image: u64 cycles (0 unless it finished), u32 length, then data space with SREG in its place.
 */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <simavr/sim_avr.h>
#include <simavr/sim_core.h>

static void ignore_message(avr_t *avr, const int level, const char *format, va_list arguments) {
    (void)avr, (void)level, (void)format, (void)arguments;
}

static void do_not_wait(avr_t *avr, avr_cycle_count_t cycles) {
    (void)avr, (void)cycles;
}

int main(int argc, char **argv) {
    if (argc != 3)
        return 2;
    /* The library prints on standard output. */
    FILE *out = fdopen(dup(STDOUT_FILENO), "w");
    dup2(STDERR_FILENO, STDOUT_FILENO);
    avr_global_logger_set(ignore_message);
    uint64_t limit = strtoull(argv[2], NULL, 10);
    uint32_t length;
    while (fread(&length, sizeof length, 1, stdin) == 1) {
        avr_t *avr = avr_make_mcu_by_name(argv[1]);
        if (!avr || avr_init(avr) || length > avr->flashend + 1 || fread(avr->flash, 1, length, stdin) != length)
            return 2;
        avr->codeend = length;
        avr->sleep = do_not_wait;
        avr->run_cycle_limit = 1 << 20;
        int state = cpu_Running;
        while (state != cpu_Done && state != cpu_Crashed && avr->cycle < limit)
            state = avr_run(avr);

        uint64_t cycles = state == cpu_Done ? avr->cycle : 0;
        uint8_t sreg;
        READ_SREG_INTO(avr, sreg);
        avr->data[R_SREG] = sreg;
        length = avr->ramend + 1u;
        fwrite(&cycles, sizeof cycles, 1, out);
        fwrite(&length, sizeof length, 1, out);
        fwrite(avr->data, 1, length, out);
        avr_terminate(avr);
        free(avr);
    }
    return fclose(out) != 0;
}
