/* Reaching into a stack: running a command, and reading its changes and its logs. */
#include "base/json_bytes.h"
#include "model/lookup.h"
#include "node/apply/deputy.h"
#include "routes/deputies.h"
#include "routes/handlers.h"
#include "scheduler/execs.h"
#include "scheduler/preconditions.h"

enum { EXEC_DEFAULT_S = 10 * 60, EXEC_MAX_S = 60 * 60, PAGE_DEFAULT = 1000, PAGE_MAX = 10000 };

static int read_command(const struct request *request, struct strings *argv, struct error *err)
{
	scoped(buffer) input = { 0 };

	if (request_allow_strings(request, "argv", argv, err) < 0 ||
	    json_get_bytes(request->body, "stdin", &input, err) < 0)
		return -1;
	if (argv->count == 0 || !*argv->items[0])
		return error_set(err, FAULT_USAGE,
				 "the request needs 'argv', with a program first");
	if (input.size > DEPUTY_INPUT_MAX)
		return error_set(err, FAULT_USAGE, "'stdin' is larger than %d bytes",
				 DEPUTY_INPUT_MAX);
	return 0;
}

int post_exec(const struct request *request, struct error *err)
{
	struct daemon *daemon = request->daemon;
	struct session_request session = { .stack = request->parameter, .actor = request->actor };
	struct deputy_job job = { "exec", .timeout_s = EXEC_DEFAULT_S, .actor = request->actor,
				  .reply = request->reply };
	scoped(strings) argv = { 0 };
	owned(json) arguments = NULL;

	if (read_command(request, &argv, err) < 0 ||
	    request_allow_text(request, "service", &session.service, err) < 0 ||
	    request_allow_duration(request, "timeout", EXEC_MAX_S, &job.timeout_s, err) < 0 ||
	    deputies_check_room(daemon->deputies, request->actor, err) < 0)
		return -1;

	owned(char) digest = session_digest(&argv);

	session.program = argv.items[0];
	session.arguments = digest;
	if (session_begin(daemon->sessions, &session, &arguments, err) < 0)
		return -1;
	json_object_set(arguments, "command", (json_t *)request->body);
	json_object_set_new(arguments, "timeout_s", json_integer(job.timeout_s));
	job.arguments = arguments;
	job.session = (uint64_t)json_get_number(arguments, "operation");
	deputies_send(daemon->deputies, &job);
	return 0;
}

int get_diff(const struct request *request, struct error *err)
{
	const struct record *record = NULL;

	if (ask_running_record(request->daemon, request->parameter, &record, err) < 0)
		return -1;
	return request_delegate(request, "diff",
				json_pack("{so}", "record", record_to_json(record)), err);
}

int get_logs(const struct request *request, struct error *err)
{
	const char *label = json_get_text(request->body, "service");
	const char *after = json_get_text(request->body, "after");
	uint64_t limit = PAGE_DEFAULT, last = 0, since_us = 0, until_us = 0;
	const struct record *record = NULL;

	if (request_allow_count(request, "limit", PAGE_MAX, &limit, err) < 0 ||
	    request_allow_count(request, "last", INT32_MAX, &last, err) < 0 ||
	    request_allow_count(request, "since_us", INT64_MAX, &since_us, err) < 0 ||
	    request_allow_count(request, "until_us", INT64_MAX, &until_us, err) < 0 ||
	    ledger_require_record(request->daemon->ledger, request->parameter, &record, err) < 0 ||
	    (label && lookup_label(record, label, err) < 0))
		return -1;
	if (after && last)
		return error_set(err, FAULT_USAGE, "give 'after' or 'last', not both");
	return request_delegate(request, "logs",
				json_pack("{so so so sI sI sI sI}", "incarnation",
					  json_text(record->incarnation), "label", json_text(label),
					  "after", json_text(after), "since_us",
					  (json_int_t)since_us, "until_us", (json_int_t)until_us,
					  "last", (json_int_t)last, "limit", (json_int_t)limit),
				err);
}
