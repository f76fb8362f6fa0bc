/*
 * The one way to wait for the scheduler. Commands such as `sync`, `up` and `down` hand in what they
 * wait for, and are called back once that has happened.
 */
#pragma once

#include "ledger/pusher.h"
#include "scheduler/scheduler.h"

/* Each goal includes that everything committed so far is durable. */
enum wait_goal {
	WAIT_RECORDED, /* only that */
	WAIT_STARTED,  /* each stack has settled, or is in line for room */
	WAIT_SETTLED,  /* nothing more is being done to the stacks */
	/*
	 * The stacks have settled on what was fetched, the front serves or has failed, and the
	 * trail has been pushed. Where the other goals fail because systemd or the trail is out of
	 * reach, this one only stops waiting.
	 */
	WAIT_SYNCED,
};

struct wait {
	enum wait_goal goal;
	struct strings stacks; /* with none, and no request, it is for all */
	/*
	 * The id of the request that the stacks follow from, or NULL. A stack of another origin may
	 * take one of the names meanwhile, and is not waited for.
	 */
	char *request;
	/* For WAIT_SYNCED. */
	bool fetch; /* begin with a new fetch */
	bool retry; /* also try again what has failed */
};

/* `operations` holds the operation_to_json() of those on the stacks that ended meanwhile. */
typedef void wait_handler(const struct wait *wait, const json_t *operations,
			  const struct error *failure, void *context);

struct waiters *waiters_new(struct loop *loop, const struct ledger *ledger, struct node *node,
			    struct tracker *tracker, struct scheduler *scheduler,
			    struct pusher *pusher);
/* Fails each wait with the error that the reconciler is stopping. */
void waiters_free(struct waiters *waiters);

/* Copies the wait. `done` is called once, in a later pass. */
void waiters_add(struct waiters *waiters, const struct wait *wait, wait_handler *done,
		 void *context);
/* Call it after scheduler_pass() and pusher_pass(). */
void waiters_pass(struct waiters *waiters);

/* The stack of that name still follows from the wait's request, or the wait has none. */
bool wait_covers(const struct wait *wait, const struct tracker *tracker, const char *stack);
void wait_release(struct wait *wait);
