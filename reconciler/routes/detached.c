/* The routes that start detached commands, list them, read their output and end them. */
#include <signal.h>
#include <string.h>

#include "base/digest.h"
#include "base/json_bytes.h"
#include "base/text.h"
#include "model/exec_command.h"
#include "model/exec_limits.h"
#include "routes/call_workers.h"
#include "routes/handlers.h"
#include "scheduler/detached/table.h"
#include "scheduler/preconditions.h"
#include "supervision/detached/output.h"

enum {
	START_TIMEOUT_S = 10 * 60, /* the stack may have to wake first */
	TIMEOUT_MAX_S = 30 * 24 * 60 * 60,
	WAIT_MAX_S = 5 * 60,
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

static bool has_terminal(const struct call *call)
{
	const json_t *terminal = json_object_get(call->body, "terminal");

	return terminal && !json_is_null(terminal);
}

static int check_streams(const struct call *call, struct buffer *input, struct error *err)
{
	const json_t *terminal = json_object_get(call->body, "terminal");
	int64_t rows = json_get_number(terminal, "rows");
	int64_t columns = json_get_number(terminal, "columns");

	if (json_get_bytes(call->body, "stdin", input, err) < 0)
		return -1;
	if (input->size > EXEC_INPUT_MAX)
		return error_set(err, FAULT_USAGE, "'stdin' is larger than %d bytes",
				 EXEC_INPUT_MAX);
	if (!has_terminal(call))
		return 0;
	if (input->size > 0)
		return error_set(err, FAULT_USAGE, "give 'stdin' or 'terminal', not both");
	if (MIN(rows, columns) < 1 || MAX(rows, columns) > UINT16_MAX)
		return error_set(err, FAULT_USAGE,
				 "'terminal' needs 'rows' and 'columns', each from 1 to %d",
				 UINT16_MAX);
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
			 has_terminal(call), "actor", json_text(call->actor), "key",
			 json_text(call->caller->key_id));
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
	    check_streams(call, &input, err) < 0 ||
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

static int find_command(const struct call *call, struct detached_command **command,
			struct error *err)
{
	const struct record *record = NULL;
	const char *id = NULL;

	if (call_need_text(call, "id", &id, err) < 0 ||
	    ledger_require_record(call->parts->ledger, call->parameter, &record, err) < 0 ||
	    command_table_find(call->parts->commands, record, id, command, err) < 0)
		return -1;
	return detached_command_observe(*command, call->parts->loop, err);
}

int get_command_output(const struct call *call, struct error *err)
{
	const char *from = json_get_text(call->body, "offset");
	uint64_t offset = 0, limit = OUTPUT_RING_SIZE;
	struct detached_command *command = NULL;
	int64_t wait_s = 0;

	if (from && !text_to_number(from, INT64_MAX, &offset))
		return error_set(err, FAULT_USAGE, "'offset' takes a number of bytes");
	if (call_allow_count(call, "limit", OUTPUT_RING_SIZE, &limit, err) < 0 ||
	    call_allow_duration(call, "wait", WAIT_MAX_S, &wait_s, err) < 0 ||
	    find_command(call, &command, err) < 0)
		return -1;
	return call_pass_to_worker(call, "detached-output",
				   json_pack("{ss sI sI sI}", "id", command->id, "offset",
					     (json_int_t)offset, "limit", (json_int_t)limit,
					     "wait_s", (json_int_t)wait_s),
				   err);
}

/* Leaves `number` unchanged if the call names no signal. */
static int read_signal(const struct call *call, int *number, struct error *err)
{
	static const int allowed[] = {
		SIGHUP, SIGINT, SIGQUIT, SIGKILL, SIGUSR1, SIGUSR2, SIGTERM
	};
	const char *name = NULL;
	uint64_t given = 0;

	if (call_allow_text(call, "signal", &name, err) < 0)
		return -1;
	if (!name)
		return 0;
	text_to_number(name, NSIG, &given);
	for (size_t i = 0; i < ARRAY_SIZE(allowed); i++) {
		*number = allowed[i];
		if (given == (uint64_t)*number ||
		    strcasecmp(strncasecmp(name, "SIG", 3) ? name : name + 3,
			       sigabbrev_np(*number)) == 0)
			return 0;
	}
	return error_set(err, FAULT_USAGE,
			 "'signal' takes HUP, INT, QUIT, KILL, USR1, USR2 or TERM, not '%.20s'",
			 name);
}

static enum detached_request_kind request_for(int signal)
{
	if (signal == 0)
		return DETACHED_STOP;
	return signal == SIGKILL ? DETACHED_KILL : DETACHED_SIGNAL;
}

static int record_and_signal(const struct call *call, const struct detached_command *command,
			     int signal, struct error *err)
{
	owned(char) name = signal ? text_format("SIG%s", sigabbrev_np(signal)) : NULL;
	owned(char) cause = text_format("it was killed by %s", call->actor);
	owned(json) entry = json_pack("{ss ss ss*}", "kind", "kill", "id", command->id, "signal",
				      name);
	owned(char) digest = digest_arguments(&(struct strings){ 0 });
	const struct exec_start start = { call->parameter, .program = "kill", .arguments = digest,
					  .actor = call->actor, .transcript = entry };
	scoped(error) ignored = { 0 };
	owned(json) begun = NULL;

	if (execs_begin(call->parts->execs, &start, &begun, err) < 0)
		return -1;

	int asked = detached_command_ask(command, request_for(signal), signal, cause, err);

	execs_end(call->parts->execs, (uint64_t)json_get_number(begun, "operation"),
		  &(struct exec_end){ .failure = asked < 0 ? err->text : NULL }, &ignored);
	return asked;
}

int post_command_kill(const struct call *call, struct error *err)
{
	struct detached_command *command = NULL;
	int signal = 0;

	if (read_signal(call, &signal, err) < 0 || find_command(call, &command, err) < 0)
		return -1;

	bool runs = command->state == COMMAND_RUNNING;

	if (runs && record_and_signal(call, command, signal, err) < 0)
		return -1;
	if (runs && request_for(signal) != DETACHED_SIGNAL)
		*list_add(&command->waiting) = call->reply;
	else
		reply_result(&call->reply, detached_command_show(command));
	return 0;
}
