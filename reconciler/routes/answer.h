/* Sends paddock-api the HTTP response to a call: a result, or a refusal. */
#pragma once

#include "api/channel.h"

enum http_status {
	STATUS_OK = 200,
	STATUS_BAD_REQUEST = 400,
	STATUS_UNAUTHORIZED = 401,
	STATUS_FORBIDDEN = 403,
	STATUS_NOT_FOUND = 404,
	STATUS_METHOD_NOT_ALLOWED = 405,
	STATUS_CONFLICT = 409,
	STATUS_UNAVAILABLE = 503,
};

/* The call that is answered. */
struct answer_target {
	struct channel *channel;
	uint64_t id;
	size_t body_max; /* paddock-api may have yet to read the body, which it then drops */
};

enum http_status http_status_of_fault(enum fault kind);

/* A string is sent as plain text, and anything else as JSON. */
void answer_send_result(struct answer_target target, const json_t *result);
void answer_send_refusal(struct answer_target target, enum http_status status,
			 const struct error *err);
