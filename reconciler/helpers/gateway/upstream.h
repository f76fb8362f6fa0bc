/*
 * One request to a gateway's server, made with libcurl. It moves only while upstream_advance() is
 * called, so a caller that waits for a slow client holds the server back too.
 *
 * The secret is masked in all that it gives out, errors included.
 */
#pragma once

#include <stdint.h>

#include "net/head.h"
#include "supervision/gateway_route.h"

struct upstream;

struct upstream_request {
	const struct gateway_route *route; /* must outlive the upstream */
	const char *method;
	const char *rest; /* what follows the route's URL */
	const struct head *head;
	int64_t body_length; /* as fields_body_length() gives it */
};

/* What has arrived so far. */
struct upstream_reply {
	unsigned status; /* 0 until the head is complete */
	struct head head;
	int64_t body_length; /* as fields_body_length() gives it */
	struct buffer body;  /* the caller consumes it */
	bool complete;
};

struct upstream *upstream_start(const struct upstream_request *request);
/* Takes NULL. */
void upstream_free(struct upstream *upstream);
struct upstream_reply *upstream_reply(struct upstream *upstream);

/* Queues the next piece of the request's body. */
void upstream_send(struct upstream *upstream, const char *bytes, size_t size);
void upstream_end_body(struct upstream *upstream);
/* Some of what was queued is still to be sent. */
bool upstream_is_sending(const struct upstream *upstream);

/* Sends and receives a bounded amount. If it can do neither, it waits for up to `wait_ms`. */
int upstream_advance(struct upstream *upstream, int wait_ms, struct error *err);
