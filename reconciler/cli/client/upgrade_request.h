/* The client's side of the HTTP exchange that turns a connection into a stream's carrier. */
#pragma once

#include "api/stream.h"
#include "cli/client/transport.h"

enum { STATUS_SWITCHING_PROTOCOLS = 101 };

/*
 * Blocks until the reply. With STATUS_SWITCHING_PROTOCOLS, nothing beyond its head has been read.
 * `url` is the reconciler's, or NULL on its socket.
 */
int upgrade_request(const struct carrier *carrier, const char *url,
		    const struct transport_request *request, struct transport_reply *reply,
		    struct error *err);
