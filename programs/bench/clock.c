/* 64-bit timekeeping: scales a tick counter, splits it into a date, and prints that in decimal. */
#include "bench.h"

struct date {
    uint16_t year;
    uint8_t month, day, hour, minute, second;
};

KERNEL uint64_t to_microseconds(uint64_t ticks, uint32_t rate) {
    return ticks / rate * 1000000 + ticks % rate * 1000000 / rate;
}

static uint8_t is_leap(uint16_t year) { return year % 4 == 0 && (year % 100 != 0 || year % 400 == 0); }

KERNEL void split(struct date *date, uint64_t microseconds) {
    static const uint8_t lengths[] = {31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
    uint32_t seconds = microseconds / 1000000;
    uint16_t days = seconds / 86400;
    date->second = seconds % 60;
    date->minute = seconds / 60 % 60;
    date->hour = seconds / 3600 % 24;
    for (date->year = 1970; days >= 365u + is_leap(date->year); date->year++) days -= 365 + is_leap(date->year);
    for (date->month = 1;; date->month++) {
        uint8_t length = lengths[date->month - 1] + (date->month == 2 && is_leap(date->year));
        if (days < length) break;
        days -= length;
    }
    date->day = days + 1;
}

KERNEL char *print(char *out, uint16_t number, uint8_t width) {
    for (uint8_t i = width; i--; number /= 10) out[i] = '0' + number % 10;
    return out + width;
}

uint32_t run(void) {
    uint64_t ticks = opaque(1);
    uint32_t sum = 0;
    for (uint8_t i = 0; i < 40; i++) {
        struct date d;
        char text[14];
        ticks += 1234567890123;
        split(&d, to_microseconds(ticks, 32768 + i));
        print(print(print(print(print(print(text, d.year, 4), d.month, 2), d.day, 2), d.hour, 2), d.minute, 2),
              d.second, 2);
        for (uint8_t j = 0; j < sizeof text; j++) sum = mix(sum, text[j]);
    }
    return sum;
}
