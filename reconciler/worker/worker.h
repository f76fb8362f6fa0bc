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

#include "worker/request.h"

/* A process for one request. It frees itself after `done`. */
struct worker *worker_start(sd_event *events, enum worker_program program,
			    const struct worker_request *request);
bool worker_is_held(const struct worker *worker);
void worker_proceed(struct worker *worker);
/* Lets it run for as long as it takes. */
void worker_clear_deadline(struct worker *worker);
/* For `progress`, if the handler has called worker_pass_descriptor(): the next of those, or -1. */
int worker_take_descriptor(struct worker *worker);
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

/*
 * As worker_start(), for a caller that has no loop: blocks until the reply, and ignores the
 * callbacks.
 */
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
/* For `done`, if the handler has called worker_pass_descriptor(): that descriptor, or -1. */
int worker_queue_take_descriptor(struct worker_queue *queue);
