/* Ends in whichever way END says. */
#include <avr/interrupt.h>
#include <stdlib.h>

int main(void) {
    END;
}
