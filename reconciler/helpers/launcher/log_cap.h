/*
 * Limits how much one start of a command may log, with a token bucket. Output passes at once while
 * there is credit, which grows back at a steady rate. Without credit only the newest lines are
 * held, and they pass when the output slows down or ends. Wherever lines were dropped, a line that
 * begins with "paddock:" says so.
 *
 * These functions do no I/O: each adds what is to be logged now to `passed`.
 */
#pragma once

#include <stdint.h>

#include "base/buffer.h"

struct log_cap_options {
	bool temporary; /* the stack has the lower cap */
	bool repeated;	/* the command may be started in a loop, so it begins with little credit */
};

struct log_cap {
	int64_t max_credit, period_ms; /* it regains that much in each period */
	int64_t credit, credited_ms;
	bool mid_line; /* what passed last did not end a line */

	struct buffer held;
	int64_t held_cost, held_since_ms;
	int64_t due_ms;			      /* when what is held is to pass, if anything is */
	int64_t dropped_lines, dropped_bytes; /* since the last flush */
	size_t gaps;
};

void log_cap_init(struct log_cap *cap, struct log_cap_options options);
void log_cap_add(struct log_cap *cap, const char *bytes, size_t size, struct buffer *passed);
/* How long until log_cap_flush() is due, as poll() takes it: -1 if nothing is held. */
int log_cap_wait_ms(const struct log_cap *cap);
/* Lets what is held pass. */
void log_cap_flush(struct log_cap *cap, struct buffer *passed);
/*
 * Call this at the end of the output. It flushes and, if any lines were dropped, says so once more
 * for readers who see only the end of the log.
 */
void log_cap_finish(struct log_cap *cap, struct buffer *passed);
void log_cap_release(struct log_cap *cap);
