/* A callback that answers a request later: exactly once, with a result or an error. */
#pragma once

#include "base/json.h"

/* A zeroed one belongs to no request, and what is sent to it is dropped. */
struct reply {
	void (*send)(void *context, const json_t *result, const struct error *err);
	bool (*is_abandoned)(const void *context); /* whoever asked has hung up; or NULL */
	void *context;
};

/* True if whoever asked has hung up. */
bool reply_is_abandoned(const struct reply *reply);
/* Fails if so, for work that must not begin once it is no longer wanted. */
int reply_require_wanted(const struct reply *reply, struct error *err);

/* Takes the result. */
void reply_result(const struct reply *reply, json_t *result);
void reply_error(const struct reply *reply, const struct error *err);
/* Answers with the error that the reconciler is stopping. */
void reply_stopping(const struct reply *reply);
