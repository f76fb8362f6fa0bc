/* A wait after a failure, which doubles with each one in a row. Zeroed is no wait. */
#pragma once

#include <stdint.h>

#include "base/clock.h"
#include "base/memory.h"

enum { BACKOFF_FIRST_MS = 1000, BACKOFF_MAX_MS = 5 * 60 * 1000 };

struct backoff {
	int64_t wait_ms; /* 0 unless the last try failed */
	int64_t until_ms;
};

static inline void backoff_fail(struct backoff *backoff)
{
	backoff->wait_ms = MIN(MAX(2 * backoff->wait_ms, BACKOFF_FIRST_MS), BACKOFF_MAX_MS);
	backoff->until_ms = clock_monotonic_ms() + backoff->wait_ms;
}

static inline int64_t backoff_left_ms(const struct backoff *backoff)
{
	return backoff->wait_ms ? clock_left_ms(backoff->until_ms) : 0;
}
