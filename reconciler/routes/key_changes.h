/* Creating and revoking API keys, on the record. The trail gets no secret and no hash. */
#pragma once

#include "routes/parts.h"

struct key_request {
	const char *name;
	const char *actor;
	bool admin;
	const struct strings *parents;
};

/* Gives the caller api_key_to_json(), with the secret under "key". */
int keys_create(const struct route_parts *parts, const struct key_request *request, json_t **out,
		struct error *err);
/* Takes effect even while the trail cannot be written. */
int keys_revoke(const struct route_parts *parts, const char *name, const char *actor,
		struct error *err);
