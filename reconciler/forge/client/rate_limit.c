#include "forge/client/rate_limit.h"

#include <string.h>

#include "base/text.h"

/* A budget is for an hour, so a longer wait comes from a wrong clock. */
enum { FIRST_WAIT_S = 60, LONGEST_WAIT_S = 3600, DOUBLINGS_MAX = 6 };

static bool read_header(const struct http_reply *reply, const char *name, int64_t *value)
{
	const char *text = pairs_get(&reply->headers, name);
	uint64_t number = 0;

	if (!text || !text_to_number(text, INT64_MAX, &number))
		return false;
	*value = (int64_t)number;
	return true;
}

static int64_t bounded(int64_t wait_s)
{
	if (wait_s < 1)
		return 1;
	return wait_s < LONGEST_WAIT_S ? wait_s : LONGEST_WAIT_S;
}

int64_t rate_limit_wait_s(const struct http_reply *reply, int64_t now, int64_t times)
{
	bool spent = text_equal(pairs_get(&reply->headers, "x-ratelimit-remaining"), "0");
	int64_t value = 0;

	if (reply->status != HTTP_FORBIDDEN && reply->status != HTTP_TOO_MANY_REQUESTS)
		return 0;
	if (read_header(reply, "retry-after", &value))
		return bounded(value);
	if (spent && read_header(reply, "x-ratelimit-reset", &value))
		return bounded(value - now);
	if (spent || reply->status == HTTP_TOO_MANY_REQUESTS ||
	    strcasestr(buffer_text(&reply->body), "rate limit"))
		return bounded(FIRST_WAIT_S << (times < DOUBLINGS_MAX ? times : DOUBLINGS_MAX));
	return 0;
}
