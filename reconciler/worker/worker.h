/*
 * The one way for the reconciler to have work done in another process.
 *
 * A worker is one of Paddock's own programs. It is sent a request, which is a kind and JSON
 * arguments. It may report progress, and then gives one reply: a JSON result, or an error.
 * A worker that passes its deadline or its memory bound fails that one request.
 * Every worker dies with the reconciler. worker/serve.h is the worker's side.
 */
#pragma once

#include <systemd/sd-event.h>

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
	/* The most bytes of a reply, or 0. In a queue, the request that starts a process sets it.
	 */
	size_t reply_max;
	/* The worker loads, and then waits for worker_proceed(). Only for worker_start(). */
	bool held;
	void (*progress)(const char *text, void *context); /* or NULL; must not free it */
	/* Called once, from the loop, and never before the function that sent it has returned. */
	void (*done)(const struct worker_reply *reply, void *context);
	void *context;
};

/* A process for one request. It frees itself after `done`. */
struct worker *worker_start(sd_event *events, enum worker_program program,
			    const struct worker_request *request);
bool worker_is_held(const struct worker *worker);
void worker_proceed(struct worker *worker);
/* Kills it and whatever it started. `done` follows as usual. */
void worker_kill(struct worker *worker);
/* Kills it, waits for its end, and frees it without calling `done`. Takes NULL. */
void worker_free(struct worker *worker);
/* After worker_kill(): blocks until whatever it started has tidied up, or until the deadline. */
void worker_linger(const struct worker *worker, int64_t deadline_ms);

/*
 * While this exists, one paddock-node is kept loaded, with libgit2 started, for the next held
 * request. That takes some 30 ms off the way from a push to a running stack. A process has one.
 */
struct worker_standby *worker_standby_new(sd_event *events);
void worker_standby_free(struct worker_standby *standby);
DEFINE_OWNED(worker_standby)

/* As worker_start(), for a caller that has no loop: blocks until the reply, and ignores the
 * callbacks. */
int worker_call(enum worker_program program, const struct worker_request *request, json_t **result,
		struct error *err);

/*
 * Requests that one process answers in turn, so that it can keep a cache between them. The process
 * is started when it is first needed, and again after it has died or was late. `setup`, which may
 * be NULL, is what each such process gets before it gives up root: see struct worker_service.
 * If it has a member "title", `ps` shows that text.
 */
struct worker_queue *worker_queue_new(sd_event *events, enum worker_program program,
				      const json_t *setup);
/* Requests that have had no reply are dropped, and their `done` is not called. */
void worker_queue_free(struct worker_queue *queue);
/* The request is copied. Its time counts from when its turn comes. */
void worker_queue_send(struct worker_queue *queue, const struct worker_request *request);
