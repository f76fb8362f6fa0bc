/* The routes that run a command inside a stack, and read its changes. */
#include "base/digest.h"
#include "base/head_tail.h"
#include "base/json_bytes.h"
#include "model/exec_command.h"
#include "model/exec_limits.h"
#include "model/terminal.h"
#include "routes/call_workers.h"
#include "routes/handlers.h"
#include "scheduler/execs.h"
#include "scheduler/preconditions.h"

enum {
	BUFFERED_DEFAULT_S = 10 * 60,
	BUFFERED_MAX_S = 60 * 60,
	STREAMED_MAX_S = 365 * 24 * 60 * 60
};

/* Reads what only a request without an upgrade has. Its input goes into the transcript's entry. */
static int read_buffered(const struct call *call, struct call_work *work, json_t *entry,
			 struct error *err)
{
	struct terminal terminal = { 0 };
	scoped(buffer) input = { 0 };
	bool needs_stream = false;

	if (call_allow_flag(call, "stream", &needs_stream, err) < 0 ||
	    terminal_from_request(call->body, &terminal, err) < 0 ||
	    json_get_bytes(call->body, "stdin", &input, err) < 0)
		return -1;
	if (needs_stream || terminal.wanted) {
		error_set(err, FAULT_USAGE, "'%s' needs an upgrade of the connection",
			  needs_stream ? "stream" : "terminal");
		return error_hint(err, "send 'Upgrade: paddock-stream'; a proxy must pass it on");
	}
	if (input.size > EXEC_INPUT_MAX)
		return error_set(err, FAULT_USAGE, "'stdin' is larger than %d bytes",
				 EXEC_INPUT_MAX);
	json_object_set_new(entry, "stdin", head_tail_of(&input));
	work->kind = "exec";
	work->timeout_s = BUFFERED_DEFAULT_S;
	return call_allow_duration(call, "timeout", BUFFERED_MAX_S, &work->timeout_s, err);
}

static int read_streamed(const struct call *call, struct call_work *work, struct error *err)
{
	struct terminal terminal = { 0 };
	scoped(buffer) input = { 0 };
	bool needs_stream = false;

	if (call_allow_flag(call, "stream", &needs_stream, err) < 0 ||
	    terminal_from_request(call->body, &terminal, err) < 0 ||
	    json_get_bytes(call->body, "stdin", &input, err) < 0)
		return -1;
	if (input.size > 0)
		return error_set(err, FAULT_USAGE,
				 "with an upgrade, input is sent in frames and not as 'stdin'");
	work->kind = "exec-stream";
	work->open_stream = call->open_stream;
	return call_allow_duration(call, "timeout", STREAMED_MAX_S, &work->timeout_s, err);
}

int post_exec(const struct call *call, struct error *err)
{
	const struct route_parts *parts = call->parts;
	struct call_work work = { .actor = call->actor, .reply = call->reply };
	owned(json) entry = json_pack("{ss}", "kind", "exec");
	scoped(exec_command) command = { 0 };
	owned(json) arguments = NULL;

	if (exec_command_from_json(call->body, &command, err) < 0 ||
	    (call->open_stream ? read_streamed(call, &work, err) :
				 read_buffered(call, &work, entry, err)) < 0 ||
	    call_workers_check_room(parts->call_workers, call->actor, err) < 0)
		return -1;

	owned(char) digest = digest_arguments(&command.argv);
	const struct exec_start start = { call->parameter,	 command.service, command.root,
					  command.argv.items[0], digest,	  call->actor,
					  .transcript = entry };

	json_object_update_new(entry, exec_command_to_json(&command));
	if (execs_begin(parts->execs, &start, &arguments, err) < 0)
		return -1;
	json_object_set(arguments, "command", (json_t *)call->body);
	json_object_set_new(arguments, "timeout_s", json_integer(work.timeout_s));
	work.arguments = arguments;
	work.exec = (uint64_t)json_get_number(arguments, "operation");
	call_workers_start(parts->call_workers, &work);
	return 0;
}

int get_diff(const struct call *call, struct error *err)
{
	const struct record *record = NULL;

	if (require_running_record(call->parts->ledger, call->parameter, &record, err) < 0)
		return -1;
	return call_pass_to_worker(call, "diff",
				   json_pack("{so}", "record", record_to_json(record)), err);
}
