#include "routes/call.h"

#include <inttypes.h>

#include "base/text.h"
#include "routes/call_workers.h"
#include "spec/fields/quantity.h"

enum { WORKER_TIMEOUT_S = 10 * 60 };

int call_allow_duration(const struct call *call, const char *key, int64_t max_s, int64_t *seconds,
			struct error *err)
{
	owned(char) longest = duration_format(max_s);
	const char *text = NULL;

	if (json_allow_text(call->body, key, &text, err) < 0)
		return -1;
	if (!text || (duration_parse(text, seconds, err) == 0 && *seconds > 0 && *seconds <= max_s))
		return 0;
	return error_set(err, FAULT_USAGE, "'%s' takes a duration from 1s to %s", key, longest);
}

int call_allow_count(const struct call *call, const char *key, uint64_t max, uint64_t *count,
		     struct error *err)
{
	const char *text = json_get_text(call->body, key);

	if (!text || (text_to_number(text, max, count) && *count > 0))
		return 0;
	return error_set(err, FAULT_USAGE, "'%s' takes a number from 1 to %" PRIu64, key, max);
}

int call_pass_to_worker(const struct call *call, const char *kind, json_t *arguments,
			struct error *err)
{
	owned(json) taken = arguments;
	const struct call_work work = { kind, taken, WORKER_TIMEOUT_S, call->actor,
					.reply = call->reply };

	if (call_workers_check_room(call->parts->call_workers, call->actor, err) < 0)
		return -1;
	call_workers_start(call->parts->call_workers, &work);
	return 0;
}
