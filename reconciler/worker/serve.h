/* A worker's side of worker/worker.h: the main loop of each worker program. */
#pragma once

#include "base/json.h"

struct worker_handler {
	const char *kind; /* NULL stands for every other kind, if there is a `handle` */
	/* Blocking code. On success it sets `result`, which the caller releases. */
	int (*handle)(const json_t *arguments, json_t **result, struct error *err);
};

struct worker_service {
	/*
	 * Runs once, as root, before any request is read. It opens what the program needs, and then
	 * calls privileges_drop(). `setup` is that of the queue or the request, or NULL. May be
	 * NULL.
	 */
	int (*prepare)(const json_t *setup, struct error *err);
	const struct worker_handler *handlers; /* ends with one whose kind is NULL */
};

/* Answers requests until the reconciler has no more. Returns the program's exit status. */
int worker_serve(const struct worker_service *service);
/*
 * For work that cannot be interrupted otherwise: after that much more processor time, the request
 * under way fails with this error and the process ends.
 */
void worker_bound_cpu(int seconds, const struct error *failure);
/*
 * Gives the reconciler a copy of the descriptor. In a queue, call it just before succeeding, and
 * otherwise just before reporting progress.
 */
int worker_pass_descriptor(int fd, struct error *err);
/* Tells the reconciler what the request under way is waiting for. */
void worker_report_progress(const char *text);
