/*
 * The state machine for one client of the file server. It reads one request and writes one
 * response. No function here blocks.
 */
#pragma once

#include <stdint.h>

#include "helpers/files/response.h"

enum connection_stage {
	CONNECTION_READING,
	CONNECTION_WRITING,
	/* Closing with input unread would reset the connection and could lose the response. */
	CONNECTION_DRAINING,
};

struct connection {
	int fd;
	enum connection_stage stage;
	int64_t deadline_ms; /* on the monotonic clock; only a client that takes bytes defers it */
	struct buffer input;
	struct response response;
};

/* Takes the non-blocking socket. */
void connection_init(struct connection *connection, int fd);
void connection_release(struct connection *connection);

/* Brings the deadline forward, unless a response is being written. */
void connection_limit_wait(struct connection *connection, int64_t deadline_ms);

/* What to poll() for. */
short connection_events(const struct connection *connection);
/* Does what can be done now. Returns false once the connection is over. */
bool connection_advance(struct connection *connection, const struct site *site);
