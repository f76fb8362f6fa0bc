/*
 * Follows the bytes of a connection, without changing them, to tell when it is between two HTTP/1
 * requests. There it can be moved to another instance, and the client notices nothing. A connection
 * with anything else on it is opaque, and stays where it is. Nothing here does I/O.
 */
#pragma once

#include "base/buffer.h"
#include "net/body.h"

/* One direction of the connection. */
struct message {
	struct buffer head; /* the part of it that has come, if it is not complete yet */
	struct body body;
};

/* A zeroed exchange is that of a new connection. */
struct exchange {
	struct message request, response;
	unsigned unanswered; /* requests whose response has not begun */
	uint64_t bodiless;   /* a bit for each of those, the oldest lowest: it is a HEAD */
	bool is_http;	     /* there has been a request */
	bool closing;	     /* one side has said that it will close the connection */
	bool opaque;
	bool upgraded; /* it is opaque since a response with status 101, as for a WebSocket */
	bool client_spoke_last;
};

void exchange_add_from_client(struct exchange *exchange, const char *bytes, size_t size);
void exchange_add_from_server(struct exchange *exchange, const char *bytes, size_t size);

/* The client seems to be waiting for the server, or sending to it. */
bool exchange_is_busy(const struct exchange *exchange);
/* A new connection to another server would do as well as this one. */
bool exchange_can_move(const struct exchange *exchange);
void exchange_release(struct exchange *exchange);
