/* One exchange of HTTP with the reconciler: at PADDOCK_URL, or else on its socket. */
#pragma once

#include "api/stream.h"
#include "base/buffer.h"
#include "cli/cli.h"
#include "cli/client/progress.h"

struct transport_request {
	const char *method, *target;
	const char *content; /* JSON, or NULL */
	const char *token;   /* or NULL */
	bool has_time_limit; /* it fails if the reply is slow to come */
	/* If not NULL, `show_progress` is called whenever this is due before the reply has come. */
	struct progress *progress;
	void (*show_progress)(const struct invocation *cli, struct progress *progress);
};

struct transport_reply {
	long status;
	struct buffer body;
};

void transport_reply_release(struct transport_reply *reply);

/* An HTTP error status is no failure. A reconciler that is not running is FAULT_TRANSIENT. */
int transport_send(const struct invocation *cli, const struct transport_request *request,
		   struct transport_reply *reply, struct error *err);

/* Opens a connection that can become a stream's carrier: see cli/client/upgrade_request.h. */
int transport_connect(const struct invocation *cli, struct carrier *carrier, struct error *err);
/* Closes it. One whose `fd` is -1 has not been opened. */
void carrier_release(struct carrier *carrier);
