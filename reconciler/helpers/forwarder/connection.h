/* The state machine for one client of the forwarder. No function here blocks. */
#pragma once

#include "helpers/forwarder/backends.h"
#include "helpers/forwarder/exchange.h"
#include "net/flow.h"

enum stage {
	STAGE_HELD, /* it waits for an instance, and nothing is read from it */
	STAGE_CONNECTING,
	STAGE_RELAYING,
	STAGE_DECLINING, /* it has waited in vain, and an HTTP client is told so */
	STAGE_OVER,
};

/* One of a connection's two sockets. An event of epoll points to this. */
struct end {
	struct connection *connection;
	int fd;		  /* or -1 */
	uint32_t watched; /* the events that epoll reports for it */
};

struct connection {
	enum stage stage;
	int64_t since_ms; /* when it was first held or declined, or when the server closed its half
			   */
	int epoll;
	struct end client, server;
	struct backend *backend; /* while it is connecting or relaying */
	struct flow up, down;
	struct exchange exchange;
};

/* Takes the client's socket. The connection starts as held. */
struct connection *connection_new(int epoll, int client);
void connection_free(struct connection *connection);

/* For a held connection: connects it, if an instance is ready. */
void connection_dial(struct connection *connection, struct backends *backends);
/* For a held connection: gives up on it. */
void connection_decline(struct connection *connection);
/* Acts on an event of one of its sockets. */
void connection_advance(struct connection *connection, const struct end *end);
/*
 * For a connection whose instance is retired. If it is between two requests, it is held again.
 * Otherwise it stays, and the result tells whether the instance should wait for it.
 */
bool connection_drain(struct connection *connection, bool others_are_ready);
/* Ends the connection if only a client that does not close it is left. */
void connection_expire(struct connection *connection);
