/*
 * Whether a stack is in use, and whether it is asleep. Whoever uses it holds a lock (see lock.h) on
 * its activity file, whose time of modification is when the last use ended. The reconciler watches
 * that file while the stack sleeps.
 *
 * `traffic` is the stack's traffic directory (see traffic.h).
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct activity {
	bool asleep, in_use;
	int64_t last_used; /* a moment; 0 if the stack has no such file */
};

/* When it will have been idle for that long. A moment is rounded down, so a second is added. */
static inline int64_t activity_sleeps_at(const struct activity *activity, int64_t sleep_s)
{
	return activity->last_used + sleep_s + 1;
}

struct activity activity_read(const char *traffic);
bool activity_is_asleep(const char *traffic);
/* Makes now the time of the last use. */
void activity_touch(const char *traffic);

/*
 * Keeps the stack awake, or asks for it to wake, until the descriptor is closed. Returns -1 if the
 * stack has no such file.
 */
int activity_begin(const char *traffic);
/* Closes that descriptor, and makes now the time of the last use. */
void activity_end(int *held);
/* For after activity_begin(). Returns false if the stack still sleeps after that long. */
bool activity_await_waking(const char *traffic, int64_t patience_ms);
