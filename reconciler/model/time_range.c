#include "model/time_range.h"

#include <string.h>

#include "base/clock.h"
#include "spec/fields/quantity.h"

enum { DAY_S = 24 * 60 * 60, SECOND_US = 1000000 };

/* Gives the first and the last microsecond that the text stands for. */
static int parse_one(const char *name, const char *text, struct time_range *span, struct error *err)
{
	int64_t moment = 0, length_s = 1, ago_s = 0;

	if (!text)
		return 0;
	if (clock_parse(text, &moment)) {
		length_s = strchr(text, 'T') ? 1 : DAY_S;
	} else if (duration_parse(text, &ago_s, err) == 0) {
		moment = clock_now() - ago_s;
	} else {
		error_set(err, FAULT_USAGE, "'%s' takes a time, not '%s'", name, text);
		return error_hint(err,
				  "write 2030-01-02T15:04:05Z, 2030-01-02, or 2h for 2 hours ago");
	}
	/* Nothing is older than 1970, and 0 would mean that no time was given. */
	moment = MAX(moment, 1);
	*span = (struct time_range){ moment * SECOND_US, (moment + length_s) * SECOND_US - 1 };
	return 0;
}

int time_range_parse(const char *since, const char *until, struct time_range *range,
		     struct error *err)
{
	struct time_range first = { 0 }, last = { 0 };

	if (parse_one("since", since, &first, err) < 0 || parse_one("until", until, &last, err) < 0)
		return -1;
	if (until && first.since_us > last.until_us)
		return error_set(err, FAULT_USAGE, "'since' (%s) is later than 'until' (%s)", since,
				 until);
	*range = (struct time_range){ first.since_us, last.until_us };
	return 0;
}
