/* Those who wait until the stacks of a request have settled. Unlike a sync, this involves no
 * remote. */
#pragma once

#include "daemon/daemon.h"

struct vigils *vigils_new(struct daemon *daemon);
void vigils_free(struct vigils *vigils);

/* What to wait for, besides that all that has been committed so far is durable. */
enum vigil_goal {
	VIGIL_RECORDED,
	VIGIL_STARTED, /* nothing more is being done to the stacks; if one is gone, that is an error
			*/
	VIGIL_REMOVED, /* the same, but those that are gone are listed as `erased` */
};

/*
 * Replies with {stacks}, the status of those of the stacks that still follow from the request with
 * that id. Another stack may have taken a name meanwhile, and is not theirs.
 */
void vigils_add(struct vigils *vigils, const char *request, const struct strings *stacks,
		enum vigil_goal goal, struct reply reply);
/* Call it after scheduler_pass(). */
void vigils_pass(struct vigils *vigils);
