/* Durations, sizes and cores as people write them. A failure is FAULT_INPUT with a hint. */
#pragma once

#include <stdint.h>

#include "base/error.h"

/* "90s", "1h30m", "2d". A bare number is refused: its unit would be a guess. */
int duration_parse(const char *text, int64_t *seconds, struct error *err);
/* The shortest text that duration_parse() reads as that many seconds; the caller frees it. */
char *duration_format(int64_t seconds);

#define SIZE_PATTERN "^[0-9]+(\\.[0-9]{1,3})? ?([KkMmGgTt][Ii]?[Bb]?|[Bb])$"
#define CPU_PATTERN "^([0-9]+(\\.[0-9]{1,3})?|[0-9]+m)$"

/* "512M", "512Mi", "512MB" and "512m" are the same binary size. "1.5G" works too. */
int size_parse(const char *text, int64_t *bytes, struct error *err);
/* In the largest unit that leaves no remainder; the caller frees it. */
char *size_format(int64_t bytes);

/* Cores, as "2", "0.5" or "500m". */
int cpu_parse(const char *text, int64_t *milli, struct error *err);
char *cpu_format(int64_t milli);
