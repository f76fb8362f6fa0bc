/* What the Streamable HTTP transport requires of a request's headers. Names are in lower case. */
#pragma once

#include "base/json.h"

/* False if a browser has sent the request on behalf of a page from somewhere else. */
bool http_origin_is_allowed(const json_t *headers);

/* NULL if the headers agree with the message, and otherwise the error to answer with. */
json_t *http_check_headers(const json_t *headers, const json_t *message);

bool http_accepts_events(const json_t *headers);
/* The seconds of `Prefer: wait=N`, from RFC 7240; or 0. */
int64_t http_answer_within_s(const json_t *headers);
