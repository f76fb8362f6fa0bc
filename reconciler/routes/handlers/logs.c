/* The route that reads the logs of a stack, which may have ended. */
#include "base/text.h"
#include "ledger/log_source.h"
#include "model/lookup.h"
#include "model/time_range.h"
#include "routes/handlers.h"
#include "routes/run_stack_access.h"

enum { PAGE_DEFAULT = 1000, PAGE_MAX = 10000 };

/* Whoever has requested a name does not get the logs of the stack that had it before. */
static bool is_anothers(const struct call *call, const struct log_source *source)
{
	return source->ended && !caller_sees_all(call->caller) &&
	       !run_stack_is_of_key(call->parts->ledger, source->incarnation,
				    call->caller->key_id) &&
	       (!source->api_key || !text_equal(source->api_key, call->caller->key_id));
}

static int find_source(const struct call *call, struct log_source *source, struct error *err)
{
	const struct route_parts *parts = call->parts;
	const char *stack = call->parameter;
	const struct record *record = NULL;
	scoped(error) absence = { 0 };

	if (ledger_require_record(parts->ledger, stack, &record, &absence) < 0)
		record = NULL;
	if (log_source_find(parts->setup->data_dir, stack, record, source, err) < 0) {
		if (err->kind == FAULT_MISSING)
			text_set(&err->hint, absence.hint);
		return -1;
	}
	if (!is_anothers(call, source))
		return log_source_check_kept(source, stack, parts->setup->config->keep_logs_s, err);
	if (!record)
		return error_set(err, FAULT_MISSING, "there is no stack '%s' yet", stack);
	return error_set(err, FAULT_DENIED,
			 "'%s' has expired, and this key may not read the logs that it left",
			 stack);
}

/* `until_us` also says that the lines of one action are wanted: see struct journal_query. */
static int read_times(const struct call *call, struct time_range *range, bool *of_action,
		      struct error *err)
{
	const char *since = json_get_text(call->body, "since");
	const char *until = json_get_text(call->body, "until");
	uint64_t since_us = 0, until_us = 0;

	if (call_allow_count(call, "since_us", INT64_MAX, &since_us, err) < 0 ||
	    call_allow_count(call, "until_us", INT64_MAX, &until_us, err) < 0)
		return -1;
	if (!since_us && !until_us)
		return time_range_parse(since, until, range, err);
	if (since || until)
		return error_set(
			err, FAULT_USAGE,
			"give 'since' and 'until', or 'since_us' and 'until_us', not both");
	*range = (struct time_range){ (int64_t)since_us, (int64_t)until_us };
	*of_action = until_us != 0;
	return 0;
}

int get_logs(const struct call *call, struct error *err)
{
	const char *label = json_get_text(call->body, "service");
	const char *after = json_get_text(call->body, "after");
	uint64_t limit = PAGE_DEFAULT, last = 0;
	scoped(log_source) source = { 0 };
	struct time_range range = { 0 };
	bool of_action = false;

	if (call_allow_count(call, "limit", PAGE_MAX, &limit, err) < 0 ||
	    call_allow_count(call, "last", INT32_MAX, &last, err) < 0 ||
	    read_times(call, &range, &of_action, err) < 0 || find_source(call, &source, err) < 0 ||
	    (label && lookup_label(call->parameter, &source.services, label, err) < 0))
		return -1;
	if (after && last)
		return error_set(err, FAULT_USAGE, "give 'after' or 'last', not both");
	return call_pass_to_worker(
		call, "logs",
		json_pack("{so so so so sI sI sI sI sb sI sI}", "incarnation",
			  json_text(source.incarnation), "label", json_text(label), "after",
			  json_text(after), "grep", json_text(json_get_text(call->body, "grep")),
			  "created_us", (json_int_t)source.created_us, "ended",
			  (json_int_t)source.ended, "since_us", (json_int_t)range.since_us,
			  "until_us", (json_int_t)range.until_us, "of_action", of_action, "last",
			  (json_int_t)last, "limit", (json_int_t)limit),
		err);
}
