/*
 * The calls of tools that are under way, and the requests that wait for them.
 *
 * The official clients give up on a request after a minute, unless they are told to heed progress.
 * So a request can wait only for a while. If its call has not finished by then, the answer says so
 * and names the call, which goes on. The tool `wait` makes another request wait for it.
 */
#pragma once

#include <systemd/sd-event.h>

#include "cli/mcp/rpc.h"
#include "cli/mcp/tool.h"

enum { ANSWER_WITHIN_MAX_S = 2 * 3600 };

/* One message from a client. Whoever keeps a part of it makes a copy. */
struct mcp_request {
	const json_t *message;
	const char *session;	 /* requests with the same one have different ids */
	const char *token;	 /* for the API, in place of the command line's key; or NULL */
	int64_t answer_within_s; /* 0: to the end if it asks for progress, and otherwise for 50 s */
	struct rpc_reply reply;
};

/* It has no `run`: calls_begin() does its work. */
extern const struct tool tool_wait;

struct calls *calls_new(sd_event *loop, const struct invocation *cli);
/* Cancels those that are left. */
void calls_free(struct calls *calls);
DEFINE_OWNED(calls)

/* Takes checked arguments. Unless it fails, the request's reply is finished now or later. */
int calls_begin(struct calls *calls, const struct mcp_request *request, const struct tool *tool,
		const json_t *arguments, struct error *err);

bool calls_have_request(const struct calls *calls, const char *session, const json_t *id);
/* Finishes that request without a response, if it waits. A call that it began is ended. */
void calls_cancel(struct calls *calls, const char *session, const json_t *id);

/* For when no `wait` can come any more: each request now waits until its call has finished. */
void calls_drop_deadlines(struct calls *calls);
/* True if none runs, and no result is kept for a `wait`. */
bool calls_are_over(const struct calls *calls);
