/*
 * The ids of a stack's user namespace. Root inside is the stack's own user outside, so the two own
 * the same files. The ids 1 to 65,535 inside are the stack's subordinate ids: a range that follows
 * from its user id, and that no account of the machine uses.
 */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

/* The user of every holder, and that of every forwarder. They own none of a stack's files. */
enum { USER_HOLDER = 2000101, USER_INGRESS };

enum {
	SUBORDINATE_IDS = 1 << 16, /* in one range, counting the first, which is not used */
	SUBORDINATE_RANGES = 12288,
	SUBORDINATE_FIRST =
		1 << 30, /* all ranges are among those that systemd keeps for containers */
};

/* Stacks have the odd user ids. The next one is for builds, and has the same range. */
static inline uid_t subordinate_range_of(uid_t stack)
{
	return SUBORDINATE_FIRST + ((stack - 1) | 1) / 2 % SUBORDINATE_RANGES * SUBORDINATE_IDS;
}

static inline bool id_is_subordinate(uid_t id)
{
	return id >= SUBORDINATE_FIRST &&
	       id - SUBORDINATE_FIRST < (uid_t)SUBORDINATE_RANGES * SUBORDINATE_IDS;
}

/* Who owns a copy for `stack` of a file that `id` owns. Inside, both look the same. */
static inline uid_t id_in_stack(uid_t id, uid_t stack)
{
	return id_is_subordinate(id) ? subordinate_range_of(stack) + id % SUBORDINATE_IDS : stack;
}

static inline bool id_belongs_to(uid_t id, uid_t stack)
{
	return id == id_in_stack(id, stack);
}

/* True if /etc/subuid or /etc/subgid lends any of these ids to a user for their containers. */
bool ids_are_lent(uid_t first, uid_t count);
