/*
 * The connections of one listener, other than root's, and the rules that keep
 * some from shutting out the rest.
 *
 * A connection stands until a request on it has shown who is calling, and has a
 * seat until that request is over. A timeout does not catch a client that sends
 * a byte now and then, and a limit would let such clients keep everyone else
 * out. So of those that stand, the oldest makes way for the newest.
 */
#pragma once

#include <sys/types.h>

#include "base/error.h"

enum { CROWD_STANDING_MAX = 64, CROWD_SEATS_MAX = 256, CROWD_SEATS_EACH = 64 };

/* Zeroed is empty. */
struct crowd {
	struct visitor {
		int fd;
		uid_t uid;	   /* the same for all on TCP */
		const char *actor; /* NULL while it stands */
	} * items;		   /* the oldest first */
	size_t count;
};

/* If there is no room to stand, it shuts another socket down: the same user's, if it can. */
void crowd_enter(struct crowd *crowd, int fd, uid_t uid);
void crowd_leave(struct crowd *crowd, int fd);
/* `actor` must last until crowd_unseat(). Both pass over a socket that has not entered. */
int crowd_seat(struct crowd *crowd, int fd, const char *actor, struct error *err);
void crowd_unseat(struct crowd *crowd, int fd);
void crowd_release(struct crowd *crowd);
