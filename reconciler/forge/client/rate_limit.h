/* Rate limits, which a forge announces with 403 or 429. */
#pragma once

#include <stdint.h>

#include "forge/client/http.h"

/*
 * How long to send nothing after this reply; 0 if it is not about a rate limit.
 * `times` counts the replies about a rate limit that came just before it.
 */
int64_t rate_limit_wait_s(const struct http_reply *reply, int64_t now, int64_t times);
