/*
 * One request of a client, on its way to a gateway's server and back. The functions wait for the
 * server, so each connection needs a thread. They know nothing of the library that serves HTTP.
 */
#pragma once

#include <sys/types.h>

#include "helpers/gateway/target.h"
#include "helpers/gateway/upstream.h"

struct relay {
	int client; /* its socket, borrowed, which is only watched for its end */
	struct target target;
	struct gateway_route route;
	int route_file; /* held open, to notice that it has been replaced; or -1 */
	struct upstream *upstream;

	/* After a failure: the status for a client that has had none yet, and the reason. */
	unsigned refusal;
	struct error failure;
};

/*
 * These three return -1 after a failure, which they have logged. After one, they do nothing.
 *
 * relay_begin() checks the request, and counts it. relay_send() returns once the server has been
 * sent that piece of the body. relay_await_reply() ends the body, and waits for the reply's head.
 */
int relay_begin(struct relay *relay, const char *method, const char *target,
		const struct buffer *head);
int relay_send(struct relay *relay, const char *bytes, size_t size);
int relay_await_reply(struct relay *relay);

/* Waits for more of the reply's body. Returns how much it has copied, 0 at the end, or -1. */
ssize_t relay_receive(struct relay *relay, char *into, size_t room);

void relay_release(struct relay *relay);
