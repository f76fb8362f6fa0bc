/*
 * The calls that one paddock-api process has under way. For each, this finds the route and the
 * caller, checks the access, runs the handler and answers.
 */
#pragma once

#include <sys/socket.h>

#include "api/channel.h"
#include "routes/parts.h"

struct open_calls {
	const struct route_parts *parts;
	enum entrance entrance;
	struct channel *channel;
	struct open_call **items;
	size_t count;
};

/* Calls that a handler has yet to answer count as abandoned, and their answers are dropped. */
void open_calls_release(struct open_calls *calls);

/* NULL if there is none. */
struct open_call *open_calls_find(const struct open_calls *calls, uint64_t id);
/* Admits or refuses a new call, by its MESSAGE_HEAD. `peer` is NULL on TCP. */
void open_calls_add(struct open_calls *calls, const struct api_message *head,
		    const struct ucred *peer);

/* These are for MESSAGE_BODY, whose contents it takes, MESSAGE_HANGUP and MESSAGE_END. */
void open_call_receive_body(struct open_call *call, struct api_message *message);
void open_call_hang_up(struct open_call *call);
void open_call_end(struct open_call *call);
