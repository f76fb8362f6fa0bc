/*
 * A call is one HTTP request, as the handler of its route sees it.
 */
#pragma once

#include "base/json_members.h"
#include "routes/caller.h"

/*
 * Answers with an upgrade, and has paddock-api carry the bytes of the socket, which it takes.
 * `context` is the reply's. The reply must still be sent: once it is abandoned, or with an error to
 * abort the stream.
 */
typedef void stream_opener(void *context, int socket);

struct call {
	const struct route_parts *parts;
	const char *parameter;	 /* what "*" in the route's path stood for, or NULL */
	enum action_kind action; /* from the route's row */
	/* An object: the JSON that was sent, a GET's query, or a webhook's {opening, repository}.
	 */
	const json_t *body;
	const struct caller *caller; /* lasts until the reply */
	const char *actor;	     /* the caller's; NULL on a route that is signed or open */
	pid_t pid;		     /* of the caller; 0 on TCP */
	struct reply reply;	     /* a result that is a string is sent as plain text */
	stream_opener *open_stream; /* NULL unless the route has a stream and the caller wants it */
};

/* Returns 0 if it has replied or will, and otherwise -1 with the error to reply with. */
typedef int route_handler(const struct call *call, struct error *err);

/* These two leave their result unchanged if the member of the body is absent or null. */
/* Reads text such as "90s", from 1s to `max_s`. */
int call_allow_duration(const struct call *call, const char *key, int64_t max_s, int64_t *seconds,
			struct error *err);
/* Reads digits, as a query gives them, from 1 to `max`. */
int call_allow_count(const struct call *call, const char *key, uint64_t max, uint64_t *count,
		     struct error *err);

/* Leaves the answer to a worker: see routes/call_workers.h. Takes the arguments. */
int call_pass_to_worker(const struct call *call, const char *kind, json_t *arguments,
			struct error *err);
