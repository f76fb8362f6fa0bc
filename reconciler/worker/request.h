/* What the reconciler asks of a worker, and what it gets back. worker/worker.h sends it. */
#pragma once

#include "base/json.h"

/* A worker that writes a longer message is killed. */
enum { WORKER_MESSAGE_MAX = 64 << 20 };

enum worker_program {
	WORKER_NODE,   /* as root: carries out orders on the machine */
	WORKER_READER, /* as a user of its own: reads commits, pull requests and requests */
	WORKER_FORGE,  /* as a user of its own: talks to the forge */
};

enum worker_ending {
	WORKER_REPLIED, /* with a result or with an error */
	WORKER_LATE,	/* it was killed at its deadline */
	WORKER_DIED,	/* it could not start, was killed, or ended without a reply */
};

/* Everything in it lasts only for the call that it is passed to. */
struct worker_reply {
	enum worker_ending ending;
	const json_t *result;  /* NULL if and only if there is a failure */
	struct error *failure; /* with the worker's kind, place and hint; may be taken over */
	const char *how;       /* unless it replied: "was killed by signal 9", for example */
};

struct worker_request {
	const char *kind;    /* selects the handler, and is shown by `ps` */
	const char *subject; /* only for `ps`, such as a stack's name; or NULL */
	const json_t *arguments;
	const json_t *setup; /* see struct worker_service; a queue has its own; or NULL */
	int64_t timeout_ms;
	/*
	 * The most bytes of a reply, or 0. In a queue, the request that starts a process sets it.
	 */
	size_t reply_max;
	/* The worker loads, and then waits for worker_proceed(). Only for worker_start(). */
	bool held;
	void (*progress)(const char *text, void *context); /* or NULL; must not free it */
	/* Called once, from the loop, and never before the function that sent it has returned. */
	void (*done)(const struct worker_reply *reply, void *context);
	void *context;
};
