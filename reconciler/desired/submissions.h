/*
 * New requests on their way into the ledger. A reader parses each and makes its stacks. Whatever
 * may have changed meanwhile is checked when its reply comes, and only then is the request
 * recorded.
 */
#pragma once

#include "source/request.h"

struct combiner;

/* Everything in it is copied. */
struct submission_order {
	struct request_input input;
	const char *actor;
	const char *api_key;		/* the id of the key that asks, or NULL */
	const char *revision;		/* the commit with its sources; NULL for the main branch */
	const struct pairs *commits;	/* for its sources in other repositories; or NULL */
	const struct strings *parents;	/* it must have one of these; NULL allows any, and none */
	const struct fork_source *fork; /* with `input.fork_of`: what it starts from; or NULL */
	const char *fork_origin;	/* likewise: the name of its origin */
	const struct pairs *secrets;	/* the values that come with it, by name; or NULL */
	bool checkout;			/* see model/checkout.h */
	bool is_check;			/* see struct terms */

	/* Called just before the request is recorded, and may still refuse it; or NULL. */
	int (*confirm)(void *context, struct error *err);
	/*
	 * Called once, later, with the names of its stacks or with a failure. The request is then
	 * committed, and the next pass makes it durable. When the reconciler stops, the failure
	 * comes after most of its parts have been freed.
	 */
	void (*done)(const struct strings *stacks, struct error *failure, void *context);
	void *context;
};

struct submissions *submissions_new(struct combiner *combiner);
void submissions_free(struct submissions *submissions);

/* Fails, and does not call `done`, until the main branch has been read. */
int submissions_add(struct submissions *submissions, const struct submission_order *order,
		    struct error *err);
