/*
 * The wait after an input has taken a reader past its time or its memory. It doubles each time, so
 * that one bad input cannot keep a reader from the others. Zeroed is no wait.
 */
#pragma once

#include "base/clock.h"
#include "base/memory.h"

enum { OVERRUN_FIRST_MS = 2 * 60 * 1000, OVERRUN_MAX_MS = 60 * 60 * 1000 };

struct overrun {
	int64_t wait_ms, until_ms;
};

static inline void overrun_note(struct overrun *overrun)
{
	overrun->wait_ms = MIN(MAX(2 * overrun->wait_ms, OVERRUN_FIRST_MS), OVERRUN_MAX_MS);
	overrun->until_ms = clock_monotonic_ms() + overrun->wait_ms;
}

static inline bool overrun_is_recent(const struct overrun *overrun)
{
	return overrun->until_ms > clock_monotonic_ms();
}
