/*
 * What differs between the revisions of the protocol.
 *
 * Up to 2025-11-25, a client begins with `initialize`, which settles the revision. Later ones are
 * stateless: each request names its revision in `_meta`, and `server/discover` is optional. The
 * server remembers nothing of a handshake, so it takes both kinds of request at any time.
 */
#pragma once

#include "base/json.h"

#define REVISION_STATELESS "2026-07-28"

/* The revision that a message names for itself; NULL if it relies on a handshake. */
const char *revision_named_in(const json_t *message);
/* Whether `initialize` can settle on this revision. */
bool revision_has_handshake(const char *revision);

/* NULL if the request is one that its revision allows, and otherwise the error to answer with. */
json_t *revision_check(const json_t *request);
/* The error for a revision that the server does not speak. */
json_t *revision_refuse(const json_t *id, const char *revision);

/* The results of `initialize` and of `server/discover`. */
json_t *revision_initialize(const json_t *params);
json_t *revision_discover(void);

/* Takes a result, and gives the response, with what the request's revision requires of it. */
json_t *revision_respond(const json_t *request, json_t *result);
