/*
 * The connections that have no request of a known caller under way, and the bound on them.
 *
 * A timeout does not catch a client that sends a byte now and then, and refusing new connections
 * would let such clients keep everyone else out. So the oldest is closed to make room.
 * A connection is not among them while its first request waits for the reconciler. Nor is one on
 * which the front makes its checks: one page causes hundreds at once, and no visitor can stall one.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

enum { ANONYMOUS_MAX = 64 };

/* Zeroed is empty. */
struct anonymous {
	struct anonymous_connection {
		int fd;
		uid_t uid;	/* the same for all on TCP */
	} items[ANONYMOUS_MAX]; /* the oldest first */
	size_t count;
};

/* If there is no room, it shuts another socket down: one of the same user, if there is any. */
void anonymous_add(struct anonymous *anonymous, int fd, uid_t uid);
/* Returns whether the socket was among them. */
bool anonymous_remove(struct anonymous *anonymous, int fd);
