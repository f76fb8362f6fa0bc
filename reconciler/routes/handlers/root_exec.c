/*
 * The routes that record root's `paddock exec`. The command line runs that command itself, because
 * it holds the terminal, and reports its start and its end here. The path of the start says
 * "sessions", but this has nothing to do with a person's session.
 */
#include "base/text.h"
#include "routes/handlers.h"
#include "scheduler/execs.h"

int post_root_exec(const struct call *call, struct error *err)
{
	const json_t *command = json_object_get(call->body, "transcript");
	/* A command line that has sent none has at least named the program. */
	owned(json) entry = json_is_object(command) ?
				    json_copy((json_t *)command) :
				    json_pack("{s[O?] sb}", "argv",
					      json_object_get(call->body, "program"), "incomplete",
					      true);
	struct exec_start start = {
		.stack = call->parameter,
		.service = json_get_text(call->body, "service"),
		.actor = call->actor,
		.pid = call->pid,
		.transcript = entry,
	};
	json_t *begun = NULL;

	json_object_set_new(entry, "kind", json_text("exec"));
	if (json_need_text(call->body, "program", &start.program, err) < 0 ||
	    json_need_text(call->body, "arguments", &start.arguments, err) < 0 ||
	    json_allow_flag(call->body, "root", &start.root, err) < 0 ||
	    execs_begin(call->parts->execs, &start, &begun, err) < 0)
		return -1;
	reply_result(&call->reply, begun);
	return 0;
}

int post_root_exec_end(const struct call *call, struct error *err)
{
	const struct exec_end end = { (int)json_get_number(call->body, "exit_status"),
				      json_get_text(call->body, "error"),
				      json_object_get(call->body, "transcript") };
	uint64_t operation = 0;

	if (!text_to_number(call->parameter, INT64_MAX, &operation))
		return error_set(err, FAULT_USAGE, "an operation is named by its number");
	if (execs_end(call->parts->execs, operation, &end, err) < 0)
		return -1;
	reply_result(&call->reply, json_object());
	return 0;
}
