/* The routes that start detached commands, and list them. */
#include <string.h>

#include "base/digest.h"
#include "base/head_tail.h"
#include "model/exec_command.h"
#include "model/terminal.h"
#include "routes/call_workers.h"
#include "routes/handlers.h"
#include "scheduler/detached/table.h"
#include "scheduler/preconditions.h"

enum {
	START_TIMEOUT_S = 10 * 60, /* the stack may have to wake first */
	TIMEOUT_MAX_S = 30 * 24 * 60 * 60,
	ARGUMENTS_MAX = 128 << 10, /* the reconciler keeps them in its memory, for `ps` */
};

/* A call of post_command(), while its worker runs. */
struct starting {
	struct command_table *table;
	struct detached_command *command;
	struct reply reply;
};

static void on_started(void *context, const json_t *result, const struct error *failure)
{
	struct starting *starting = context;

	command_table_started(starting->table, starting->command, failure);
	starting->reply.send(starting->reply.context, result, failure);
	free(starting);
}

static bool is_start_abandoned(const void *context)
{
	const struct starting *starting = context;

	return reply_is_abandoned(&starting->reply);
}

static int check_arguments(const struct exec_command *command, struct error *err)
{
	owned(char) joined = strings_join(&command->argv, " ");

	if (strlen(joined) <= ARGUMENTS_MAX)
		return 0;
	error_set(err, FAULT_USAGE, "the arguments are larger than %d bytes", ARGUMENTS_MAX);
	return error_hint(err, "put a long script into a file");
}

static int check_streams(const struct call *call, struct buffer *input, struct error *err)
{
	struct terminal terminal = { 0 };

	if (terminal_from_request(call->body, &terminal, err) < 0 ||
	    exec_command_read_input(call->body, input, err) < 0)
		return -1;
	if (terminal.wanted && input->size > 0)
		return error_set(err, FAULT_USAGE, "give 'stdin' or 'terminal', not both");
	if (terminal.separate_stderr)
		return error_set(err, FAULT_USAGE, "a detached command has no 'separate_stderr'");
	return 0;
}

/* During an update, the service may be root in either release. */
static json_t *describe_start(const struct call *call, const struct record *record,
			      const struct exec_command *command)
{
	bool root = command->root || service_is_root(record->release->spec, command->service) ||
		    (record->fallback && service_is_root(record->fallback->spec, command->service));

	return json_pack("{so so sb sb so so}", "argv", json_from_strings(&command->argv),
			 "service", json_text(command->service), "root", root, "terminal",
			 json_is_object(json_object_get(call->body, "terminal")), "actor",
			 json_text(call->actor), "key", json_text(call->caller->key_id));
}

static int commit_start(const struct call *call, const struct exec_command *command,
			const struct buffer *input, const char *id, json_t **begun,
			struct error *err)
{
	owned(char) digest = digest_arguments(&command->argv);
	owned(json) entry = exec_command_to_json(command);
	const struct exec_start start = { call->parameter,	  command->service, command->root,
					  command->argv.items[0], digest,	    call->actor,
					  .transcript = entry };

	json_object_update_new(entry, json_pack("{ss sb ss so}", "kind", "exec", "detached", true,
						"id", id, "stdin", head_tail_of(input)));
	return execs_begin(call->parts->execs, &start, begun, err);
}

/* `arguments` is what execs_begin() gave. */
static void start_worker(const struct call *call, struct detached_command *command,
			 json_t *arguments, int64_t timeout_s)
{
	struct starting *starting = xalloc(sizeof(*starting));

	*starting = (struct starting){ call->parts->commands, command, call->reply };
	json_object_update_new(arguments,
			       json_pack("{ss sO sI}", "id", command->id, "command", call->body,
					 "timeout_s", (json_int_t)timeout_s));
	call_workers_start(call->parts->call_workers,
			   &(struct call_work){
				   "detach", arguments, START_TIMEOUT_S, call->actor,
				   .exec = (uint64_t)json_get_number(arguments, "operation"),
				   .reply = { on_started, is_start_abandoned, starting } });
}

int post_command(const struct call *call, struct error *err)
{
	const struct route_parts *parts = call->parts;
	struct detached_command *added = NULL;
	const struct record *record = NULL;
	scoped(exec_command) command = { 0 };
	scoped(buffer) input = { 0 };
	owned(json) arguments = NULL;
	int64_t timeout_s = 0;

	if (exec_command_from_json(call->body, &command, err) < 0 ||
	    check_arguments(&command, err) < 0 || check_streams(call, &input, err) < 0 ||
	    call_allow_duration(call, "timeout", TIMEOUT_MAX_S, &timeout_s, err) < 0 ||
	    call_workers_check_room(parts->call_workers, call->actor, err) < 0 ||
	    require_running_record(parts->ledger, call->parameter, &record, err) < 0 ||
	    command_table_add(parts->commands, record, describe_start(call, record, &command),
			      &added, err) < 0)
		return -1;
	if (commit_start(call, &command, &input, added->id, &arguments, err) < 0) {
		command_table_cancel(parts->commands, added);
		return -1;
	}
	start_worker(call, added, arguments, timeout_s);
	return 0;
}

int get_commands(const struct call *call, struct error *err)
{
	scoped(detached_commands) commands = { 0 };
	const struct record *record = NULL;
	bool any_runs = false;

	if (ledger_require_record(call->parts->ledger, call->parameter, &record, err) < 0)
		return -1;

	json_t *shown = json_pack("{s[]}", "commands");

	command_table_list(call->parts->commands, record, &commands);
	list_each (command, &commands) {
		any_runs |= (*command)->state == COMMAND_RUNNING;
		json_array_append_new(json_object_get(shown, "commands"),
				      detached_command_show(*command));
	}
	if (!any_runs) {
		reply_result(&call->reply, shown);
		return 0;
	}
	json_object_set_new(shown, "stack", json_text(record->name));
	return call_pass_to_worker(call, "detached-ports", shown, err);
}
