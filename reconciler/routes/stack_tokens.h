/* Tokens of a running stack's JWT root. Each result is the caller's. */
#pragma once

#include "routes/parts.h"

struct mint_request {
	const char *stack;
	const char *actor;
	const char *subject; /* NULL: the actor */
	const char *ttl;     /* a duration; NULL: an hour */
};

/* Gives {"token", "expires", "claims"}, once the mint is durably on the record. */
int token_mint(const struct route_parts *parts, const struct mint_request *request, json_t **out,
	       struct error *err);

/* Gives the claims. A token that the stack's root does not vouch for is FAULT_DENIED. */
int token_verify(const struct route_parts *parts, const char *stack, const char *token,
		 json_t **claims, struct error *err);
