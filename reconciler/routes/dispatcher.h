/*
 * The reconciler's end of one paddock-api process. The dispatcher knows that process's connections,
 * checks its messages, and passes each to the call that it is about (routes/open_calls.h).
 *
 * The process names a connection only by its number. Who is at its other end is what the kernel
 * told the reconciler, so the process cannot make a caller up.
 */
#pragma once

#include <sys/socket.h>

#include "api/channel.h"
#include "routes/parts.h"

struct dispatcher *dispatcher_new(const struct route_parts *parts, enum entrance entrance,
				  struct channel *channel);
/* Calls that a handler has yet to answer count as abandoned, and their answers are dropped. */
void dispatcher_free(struct dispatcher *dispatcher);

/* Takes an accepted Unix socket, and passes it to the process. Beyond the limit it is closed. */
void dispatcher_add_connection(struct dispatcher *dispatcher, int fd, const struct ucred *peer);
/* Fails if the message breaks the protocol, which no client can cause in a sound process. */
int dispatcher_receive(struct dispatcher *dispatcher, struct api_message *message,
		       struct error *err);
