/* Prints through simavr's console register. Its .mmcu section names a sibling of the device it is built for. */
#include <avr/interrupt.h>
#include <avr/io.h>
#include <avr/sleep.h>
#include <avr_mcu_section.h>

AVR_MCU(8000000, "atmega88p");
AVR_MCU_SIMAVR_CONSOLE(&GPIOR0);

int main(void) {
    for (const char *next = "console\n"; *next; next++)
        GPIOR0 = *next;
    cli();
    sleep_cpu();
}
