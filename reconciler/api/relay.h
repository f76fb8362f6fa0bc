/*
 * Has another process answer one HTTP request, over a stream socket that the reconciler provides.
 * The reconciler thus sees neither the request's body nor the response.
 *
 * The relay writes a line with the request's headers as a JSON object, then the body, and shuts its
 * sending side down. The names are in lower case, and Authorization is left out. It reads a line
 * with {status, headers}, and then the response's body up to the end, which it passes on as it
 * comes. Freeing the relay closes the socket, which tells the other process that nobody waits.
 */
#pragma once

#include <microhttpd.h>
#include <systemd/sd-event.h>

#include "base/buffer.h"
#include "base/error.h"

struct relay_options {
	struct MHD_Connection *http;
	/* Called from the loop when what was lacking has come: the head, or more of the body. */
	void (*ready)(void *context);
	/* Called from the library once all that has come is sent, to suspend the connection. */
	void (*starved)(void *context);
	void *context;
};

struct relay;

/* Takes the socket, also if it fails, and copies the body. */
int relay_new(sd_event *events, int socket, const struct buffer *body,
	      const struct relay_options *options, struct relay **out, struct error *err);
void relay_free(struct relay *relay);
DEFINE_OWNED(relay)

/* After the first `ready`. The status is 503 if the other process has ended without a head. */
enum MHD_Result relay_respond(struct relay *relay);
/* For a client that has hung up: closes the socket, so that the response fails. `ready` follows. */
void relay_abort(struct relay *relay);
