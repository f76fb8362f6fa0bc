/* Turns the body or the query of a request into the JSON object that the reconciler gets. */
#pragma once

#include <microhttpd.h>

#include "base/buffer.h"
#include "base/error.h"

/*
 * Returns the text, for the caller to free; or NULL if the request is malformed. It is written
 * anew, so that the reconciler never parses the client's own bytes.
 */
char *json_body_rewrite(struct MHD_Connection *http, bool is_get, const struct buffer *body,
			struct error *err);
