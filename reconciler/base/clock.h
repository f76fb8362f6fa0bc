/*
 * Reads the clocks, and converts times to and from text. A "moment" is a time in whole seconds
 * since 1970, UTC; 0 stands for "never".
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

int64_t clock_now(void);
/* The same time in microseconds, which is the journal's unit. */
int64_t clock_now_us(void);
/* For deadlines and durations: unaffected by changes to the date. */
int64_t clock_monotonic_ms(void);
/* Returns the time until a deadline on the monotonic clock, as a timeout for poll(). */
int clock_left_ms(int64_t deadline_ms);
void clock_sleep_ms(int64_t duration_ms);

/* Returns text such as "2030-01-02T03:04:05Z", for the caller to free. */
char *clock_format(int64_t moment);
/* Reads that form, the same with an offset such as +01:00, or a date alone. */
bool clock_parse(const char *text, int64_t *moment);
