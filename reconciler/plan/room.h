/* Counts room: how many stacks may run on the host, and among the children of one parent. */
#pragma once

#include "plan/stack_view.h"

/* The stacks that take up room. Zeroed is none. */
struct room {
	size_t taken;
	/*
	 * A parent's name, or "" for the host -> size_t: how many of its children are among them.
	 */
	struct map siblings;
};

void room_take(struct room *room, const struct release *release);
/* Why one more stack does not fit, for the caller to free; or NULL. `max` is its `children.max`. */
char *room_lack(const struct room *room, const struct situation *situation,
		const struct release *release, size_t max);
void room_release(struct room *room);

/* A `max` that sets no limit. */
#define ROOM_UNLIMITED SIZE_MAX

/* The `children.max` that holds for a recorded stack today. */
size_t room_max_of(const struct situation *situation, const struct record *record);

/* For qsort() of views with records: lasting stacks first, children last, each oldest first. */
int room_compare_priority(const void *left, const void *right);

/* Finds the running stacks that a lowered limit leaves no room for: name -> the reason. */
void room_find_excess(const struct situation *situation, struct plan *plan, struct pairs *excess);
