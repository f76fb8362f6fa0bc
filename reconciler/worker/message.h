/*
 * What the reconciler and a worker say to each other: one JSON object on each line.
 *
 *   to the worker     {"setup": ANY}                               once, first
 *                     {"kind": TEXT, "arguments": ANY, "held": BOOL, "title": TEXT}
 *                     {"proceed": true}                            after a held request
 *   from the worker   {"progress": TEXT}                           any number of times
 *                     {"result": ANY}
 *                     {"error": {"kind", "text", "place", "hint"}, "exits": BOOL}
 */
#pragma once

#include "worker/request.h"
#include "worker/subprocess.h"

/* The line for a message, without its newline. Takes the message. */
char *message_encode(json_t *message);
/* `title` is for a process that was started before its request was known; or NULL. */
char *message_encode_request(const struct worker_request *request, const char *title);
char *message_encode_error(const struct error *failure, bool exits);

/* What has come back for one request. Zeroed is nothing yet. */
struct response {
	bool complete;
	enum worker_ending ending;
	json_t *result;
	struct error failure;
	char *how;
	bool exits; /* the process takes no further request */
};

/* Reads a line that a worker wrote, and trusts nothing in it. False if it breaks the protocol. */
bool response_read(struct response *response, const char *line,
		   const struct worker_request *request);
/* These two complete a response that has had no reply, and leave any other as it is. */
void response_set_ended(struct response *response, const struct subprocess_end *end);
void response_set_not_started(struct response *response, const struct error *cause);
/* Calls the request's `done`. */
void response_deliver(struct response *response, const struct worker_request *request);
void response_release(struct response *response);

/*
 * Starts a worker's process, and sends it the setup. The caller fills in the
 * callbacks of `options`. `shown` gives the words for `ps` and the first limits.
 */
int message_start_process(sd_event *events, enum worker_program program, const json_t *setup,
			  const struct worker_request *shown, struct subprocess_options options,
			  struct subprocess **out, struct error *err);
