/*
 * One POST to /mcp and its response, on a socket whose other end paddock-api has. api/relay.h gives
 * the format.
 *
 * A response that is ready at once is JSON. One that takes longer becomes server-sent events, of
 * which the last is the JSON-RPC response. If the client hangs up, its request is cancelled.
 */
#pragma once

#include "cli/mcp/calls.h"

/* What the exchanges of one process share. */
struct http_exchanges {
	sd_event *loop;
	struct calls *calls;
	size_t count; /* of those under way */
};

/* Takes the socket. The exchange frees itself. */
void http_exchange_start(struct http_exchanges *exchanges, int socket);
