/* One exchange of HTTP with the reconciler: at PADDOCK_URL, or else on its socket. */
#pragma once

#include "cli/cli.h"
#include "cli/progress.h"
#include "forge/http.h"

struct question {
	const char *method, *target;
	const char *content; /* JSON, or NULL */
	const char *token;   /* or NULL */
	bool impatient;	     /* it fails if the reply is slow to come */
	/* If not NULL, `meanwhile` is called whenever this is due before the reply has come. */
	struct progress *progress;
	void (*meanwhile)(const struct invocation *call, struct progress *progress);
};

/* Gives the status and the body. A reconciler that is not there is FAULT_PASSING. */
int transport_send(const struct invocation *call, const struct question *question,
		   struct http_reply *reply, struct error *err);
