/* The routes about one detached command: its output, attaching to it, and ending it. */
#include <signal.h>
#include <string.h>

#include "base/digest.h"
#include "base/text.h"
#include "net/command_packets.h"
#include "routes/call_workers.h"
#include "routes/handlers.h"
#include "scheduler/detached/table.h"
#include "supervision/detached/output.h"

enum { WAIT_MAX_S = 5 * 60 };

static int find_command(const struct call *call, struct detached_command **command,
			struct error *err)
{
	const struct record *record = NULL;
	const char *id = NULL;

	if (json_need_text(call->body, "id", &id, err) < 0 ||
	    ledger_require_record(call->parts->ledger, call->parameter, &record, err) < 0)
		return -1;
	return command_table_find(call->parts->commands, record, id, command, err);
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

/* Commits the start of what the entry of the transcript describes, and takes that entry. */
static int begin(const struct call *call, json_t *entry, uint64_t *operation, struct error *err)
{
	owned(json) taken = entry;
	owned(char) digest = digest_arguments(&(struct strings){ 0 });
	const struct exec_start start = { call->parameter, .program = json_get_text(entry, "kind"),
					  .arguments = digest, .actor = call->actor,
					  .transcript = taken };
	owned(json) begun = NULL;

	if (execs_begin(call->parts->execs, &start, &begun, err) < 0)
		return -1;
	*operation = (uint64_t)json_get_number(begun, "operation");
	return 0;
}

int post_command_attach(const struct call *call, struct error *err)
{
	struct call_workers *workers = call->parts->call_workers;
	struct call_work work = { "attach", .actor = call->actor, .reply = call->reply,
				  .open_stream = call->open_stream };
	struct detached_command *command = NULL;

	if (find_command(call, &command, err) < 0)
		return -1;
	if (!call->open_stream) {
		reply_result(&call->reply, detached_command_show(command));
		return 0;
	}
	if (call_workers_check_room(workers, call->actor, err) < 0 ||
	    begin(call, json_pack("{ss ss}", "kind", "attach", "id", command->id), &work.exec,
		  err) < 0)
		return -1;

	owned(json) arguments = json_pack("{ss sb}", "id", command->id, "terminal",
					  json_get_flag(command->start, "terminal"));

	work.arguments = arguments;
	call_workers_start(workers, &work);
	return 0;
}

/* Leaves `number` unchanged if the call names no signal. */
static int read_signal(const struct call *call, int *number, struct error *err)
{
	const char *name = NULL;
	uint64_t given = 0;

	if (json_allow_text(call->body, "signal", &name, err) < 0)
		return -1;
	if (!name)
		return 0;

	const char *bare = strncasecmp(name, "SIG", 3) == 0 ? name + 3 : name;

	text_to_number(name, NSIG, &given);
	for (*number = 1; *number < NSIG; ++*number)
		if (packet_may_carry_signal((uint32_t)*number) &&
		    (given == (uint64_t)*number || strcasecmp(bare, sigabbrev_np(*number)) == 0))
			return 0;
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
	scoped(error) ignored = { 0 };
	uint64_t operation = 0;

	if (begin(call, json_pack("{ss ss ss*}", "kind", "kill", "id", command->id, "signal", name),
		  &operation, err) < 0)
		return -1;

	int asked = detached_command_ask(command, request_for(signal), signal, cause, err);

	execs_end(call->parts->execs, operation,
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
