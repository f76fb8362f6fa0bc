/* The routes that run a command inside a stack, and read its changes. */
#include "base/digest.h"
#include "base/head_tail.h"
#include "base/json_bytes.h"
#include "model/exec_command.h"
#include "model/exec_limits.h"
#include "routes/call_workers.h"
#include "routes/handlers.h"
#include "scheduler/execs.h"
#include "scheduler/preconditions.h"

enum { EXEC_DEFAULT_S = 10 * 60, EXEC_MAX_S = 60 * 60 };

static int read_input(const struct call *call, struct buffer *input, struct error *err)
{
	if (json_get_bytes(call->body, "stdin", input, err) < 0)
		return -1;
	if (input->size > EXEC_INPUT_MAX)
		return error_set(err, FAULT_USAGE, "'stdin' is larger than %d bytes",
				 EXEC_INPUT_MAX);
	return 0;
}

int post_exec(const struct call *call, struct error *err)
{
	const struct route_parts *parts = call->parts;
	struct call_work work = { "exec", .timeout_s = EXEC_DEFAULT_S, .actor = call->actor,
				  .reply = call->reply };
	scoped(exec_command) command = { 0 };
	scoped(buffer) input = { 0 };
	owned(json) arguments = NULL;

	if (exec_command_from_json(call->body, &command, err) < 0 ||
	    read_input(call, &input, err) < 0 ||
	    call_allow_duration(call, "timeout", EXEC_MAX_S, &work.timeout_s, err) < 0 ||
	    call_workers_check_room(parts->call_workers, call->actor, err) < 0)
		return -1;

	owned(char) digest = digest_arguments(&command.argv);
	owned(json) entry = exec_command_to_json(&command);
	const struct exec_start start = { call->parameter,	 command.service, command.root,
					  command.argv.items[0], digest,	  call->actor,
					  .transcript = entry };

	json_object_set_new(entry, "kind", json_text("exec"));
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
	const struct record *record = NULL;

	if (require_running_record(call->parts->ledger, call->parameter, &record, err) < 0)
		return -1;
	return call_pass_to_worker(call, "diff",
				   json_pack("{so}", "record", record_to_json(record)), err);
}
