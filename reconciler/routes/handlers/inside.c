/* The routes that run a command inside a stack, and read its changes. */
#include "base/digest.h"
#include "base/head_tail.h"
#include "base/text.h"
#include "model/exec_command.h"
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

/* Refuses the members that do not fit whether the connection is to be upgraded. */
static int check_upgrade(const struct call *call, const struct buffer *input, struct error *err)
{
	struct terminal terminal = { 0 };
	bool needs_stream = false;

	if (json_allow_flag(call->body, "stream", &needs_stream, err) < 0 ||
	    terminal_from_request(call->body, &terminal, err) < 0)
		return -1;
	if (call->open_stream && input->size > 0)
		return error_set(err, FAULT_USAGE,
				 "with an upgrade, input is sent in frames and not as 'stdin'");
	if (call->open_stream || (!needs_stream && !terminal.wanted))
		return 0;
	error_set(err, FAULT_USAGE, "'%s' needs an upgrade of the connection",
		  needs_stream ? "stream" : "terminal");
	return error_hint(err, "send 'Upgrade: paddock-stream'; a proxy must pass it on");
}

int post_exec(const struct call *call, struct error *err)
{
	const struct route_parts *parts = call->parts;
	const bool streams = call->open_stream != NULL;
	struct call_work work = { streams ? "exec-stream" : "exec",
				  .timeout_s = streams ? 0 : BUFFERED_DEFAULT_S,
				  .actor = call->actor, .reply = call->reply,
				  .open_stream = call->open_stream };
	scoped(exec_command) command = { 0 };
	scoped(buffer) input = { 0 };
	owned(json) arguments = NULL;

	if (exec_command_from_json(call->body, &command, err) < 0 ||
	    exec_command_read_input(call->body, &input, err) < 0 ||
	    check_upgrade(call, &input, err) < 0 ||
	    call_allow_duration(call, "timeout", streams ? STREAMED_MAX_S : BUFFERED_MAX_S,
				&work.timeout_s, err) < 0 ||
	    call_workers_check_room(parts->call_workers, call->actor, err) < 0)
		return -1;

	owned(char) digest = digest_arguments(&command.argv);
	owned(json) entry = exec_command_to_json(&command);
	const struct exec_start start = { call->parameter,	 command.service, command.root,
					  command.argv.items[0], digest,	  call->actor,
					  .transcript = entry };

	json_object_set_new(entry, "kind", json_text("exec"));
	if (!streams)
		json_object_set_new(entry, "stdin", head_tail_of(&input));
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
	const char *path = NULL, *format = NULL;
	const struct record *record = NULL;

	if (json_allow_text(call->body, "path", &path, err) < 0 ||
	    json_allow_text(call->body, "format", &format, err) < 0)
		return -1;
	if (format && !text_equal(format, "patch") && !text_equal(format, "numstat"))
		return error_set(err, FAULT_USAGE, "'format' is 'patch' or 'numstat'");
	if (path && *path == '/')
		return error_set(err, FAULT_USAGE,
				 "'path' counts from the top of the repository, as in the patch");
	if (require_running_record(call->parts->ledger, call->parameter, &record, err) < 0)
		return -1;
	return call_pass_to_worker(call, "diff",
				   json_pack("{so ss* sb}", "record", record_to_json(record),
					     "path", path, "only_counts",
					     text_equal(format, "numstat")),
				   err);
}
