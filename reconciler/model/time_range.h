/* The times between which a user wants to see something, as `since` and `until` give them. */
#pragma once

#include <stdint.h>

#include "base/error.h"

struct time_range {
	int64_t since_us, until_us; /* since 1970, and both included; 0 leaves that end open */
};

/*
 * Each text is a time, a date in UTC, a duration before now, or NULL. `until` includes the whole
 * of its second or of its day.
 */
int time_range_parse(const char *since, const char *until, struct time_range *range,
		     struct error *err);
