/* All the connections of a forwarder: accepting them, holding them, and moving them on. */
#pragma once

#include <signal.h>

#include "helpers/forwarder/connection.h"

enum { FIRST_LISTENER = 3 };

struct forwarder {
	struct backends backends;
	int epoll;
	int listeners; /* how many descriptors from FIRST_LISTENER on */
	bool accepting;

	struct {
		struct connection **items; /* the oldest first */
		size_t count;
	} connections;
	size_t held;	   /* about how many of them are */
	int64_t review_ms; /* when to look at all of them again */

	int activity; /* keeps the stack awake while there are connections from outside; or -1 */
	bool asleep;

	size_t declined; /* since that was last logged */
	int64_t quiet_until_ms;
};

int forwarder_open(struct forwarder *forwarder, struct error *err);
/* Waits for events or a signal that `allowed` does not block, and acts on the events. */
int forwarder_serve_once(struct forwarder *forwarder, const sigset_t *allowed, struct error *err);
