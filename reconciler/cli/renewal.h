/* Renewing a temporary stack, for the command and for the MCP tool. */
#pragma once

#include "cli/cli.h"

struct renewal {
	json_t *status;	    /* afterwards, with that one stack */
	bool has_kept_data; /* it had expired, but had once been lasting, so its data was kept */
	bool afresh;	    /* it had expired, so another stack has taken its place */
};

void renewal_release(struct renewal *renewal);

/* Returns once the stack has settled. A new one may still be waiting for its turn. */
int renewal_request(const struct invocation *cli, const char *stack, struct renewal *renewal,
		    struct error *err);
/* What to tell the user of a stack that starts afresh, for the caller to free; or NULL. */
char *renewal_notice(const struct renewal *renewal);
