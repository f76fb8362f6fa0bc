/* The state machine for one client of the egress proxy. No function here blocks. */
#pragma once

#include <poll.h>

#include "helpers/egress/lookup.h"
#include "helpers/egress/request.h"
#include "helpers/egress/rules.h"
#include "net/flow.h"

enum { CONNECTION_FDS = 2 };

enum stage {
	STAGE_READING,
	STAGE_RESOLVING,
	STAGE_CONNECTING,
	STAGE_RELAYING,
	STAGE_DECLINING, /* the proxy's own answer is on its way */
	STAGE_OVER,
};

struct connection {
	enum stage stage;
	int64_t deadline_ms;
	int client;
	int server; /* while resolving, the lookup; or -1 */
	struct request request;
	struct lookup lookup;
	size_t chosen; /* which of the lookup's addresses `server` leads to */
	struct flow up, down;
	bool answered; /* the client's final head is pending or sent */
};

/* Takes the descriptor. */
void connection_init(struct connection *connection, int client);
void connection_release(struct connection *connection);

/* Fills in what to wait for, until `deadline_ms` at the latest. */
void connection_watch(const struct connection *connection, struct pollfd fds[CONNECTION_FDS]);
/* Acts on what poll() found, or on the deadline. Release the connection at STAGE_OVER. */
void connection_advance(struct connection *connection, const struct pollfd fds[CONNECTION_FDS],
			const struct rules *rules);
/* Ends the connection if the rules, which have changed, no longer allow it. */
void connection_review(struct connection *connection, const struct rules *rules);
