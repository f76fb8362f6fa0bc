#include "cli/mcp/calls.h"

#include "base/clock.h"
#include "base/failpoint.h"
#include "base/random.h"
#include "base/text.h"
#include "cli/mcp/revision.h"
#include "cli/mcp/tool_process.h"
#include "cli/mcp/tools.h"
#include "loop/alarm.h"

enum {
	CALLS_MAX = 32,
	ANSWER_WITHIN_DEFAULT_S = 50,
	RESULT_KEPT_MS = 3600 * 1000,
	FIRST_PROGRESS_MS = 1000,
	PROGRESS_INTERVAL_MS = 5000,
};

/* The request that waits for a call. */
struct waiter {
	json_t *message; /* NULL while there is none */
	char *session;
	bool began_call;
	int64_t deadline_ms;
	struct rpc_reply reply;
	bool deadline_is_next; /* the tick is set to the deadline, not to the next progress */
};

struct tool_call {
	struct calls *calls;
	char *name; /* by which `wait` knows it */
	const struct tool *tool;
	int64_t began_ms;
	struct tool_process *process; /* NULL once it has finished */
	json_t *result;		      /* from then on */
	struct waiter waiter;
	struct alarm tick;   /* set while there is a waiter */
	struct alarm expiry; /* set while the result is kept */
};

struct calls {
	sd_event *loop;
	const struct invocation *cli;
	struct map by_name;
	bool has_deadlines;
};

const struct tool tool_wait = {
	"wait",
	NULL,
	EFFECT_READS,
	"Goes on waiting for a call of another tool that has answered that it has not finished, "
	"and gives that call's result.",
	{ { "call", TYPE_STRING, "The name that the answer gave.", true } },
};

/* Takes the result. Without one, the request gets no response. */
static void answer_waiter(struct tool_call *call, json_t *result)
{
	struct waiter waiter = call->waiter;

	call->waiter = (struct waiter){ 0 };
	alarm_clear(&call->tick);
	rpc_finish(&waiter.reply, result ? revision_respond(waiter.message, result) : NULL);
	json_decref(waiter.message);
	free(waiter.session);
}

static void forget(void *context)
{
	struct tool_call *call = context;

	map_remove(&call->calls->by_name, call->name);
	if (call->waiter.message)
		answer_waiter(call, take(call->result));
	tool_process_free(call->process);
	alarm_release(&call->tick);
	alarm_release(&call->expiry);
	json_decref(call->result);
	free(call->name);
	free(call);
}

static void on_finished(void *context, json_t *result)
{
	struct tool_call *call = context;

	tool_process_free(take(call->process));
	call->result = result;
	if (call->waiter.message)
		forget(call);
	else
		alarm_set(&call->expiry, RESULT_KEPT_MS);
}

static long long seconds_run(const struct tool_call *call)
{
	return (clock_monotonic_ms() - call->began_ms) / 1000;
}

/* NULL unless the request asks for progress. */
static const json_t *progress_token(const json_t *message)
{
	const json_t *meta = json_object_get(json_object_get(message, "params"), "_meta");
	const json_t *token = json_object_get(meta, "progressToken");

	return json_is_string(token) || json_is_integer(token) ? token : NULL;
}

static void send_progress(const struct tool_call *call)
{
	const struct waiter *waiter = &call->waiter;
	const json_t *token = progress_token(waiter->message);
	owned(char) text = text_format("%s has run for %lld s", call->tool->name,
				       seconds_run(call));
	owned(json) notification = NULL;

	if (token)
		notification = json_pack("{ss ss s{sO sI ss}}", "jsonrpc", "2.0", "method",
					 "notifications/progress", "params", "progressToken", token,
					 "progress", (json_int_t)seconds_run(call), "message",
					 text);
	waiter->reply.progress(waiter->reply.context, notification);
}

/* It is marked as an error, or a program would take it for a success, or for the file it wanted. */
static json_t *describe_unfinished(const struct tool_call *call)
{
	owned(char) text = text_format(
		"%s has not finished after %lld s, and goes on. Do not call it again: to get its "
		"result, call wait with {\"call\": \"%s\"}.",
		call->tool->name, seconds_run(call), call->name);

	return tool_text_result(text, true);
}

static void set_tick(struct tool_call *call, int64_t delay_ms)
{
	int64_t left_ms = clock_left_ms(call->waiter.deadline_ms);

	call->waiter.deadline_is_next = call->calls->has_deadlines && left_ms <= delay_ms;
	alarm_set(&call->tick, call->waiter.deadline_is_next ? left_ms : delay_ms);
}

static void on_tick(void *context)
{
	struct tool_call *call = context;

	if (call->calls->has_deadlines && call->waiter.deadline_is_next) {
		answer_waiter(call, describe_unfinished(call));
		return;
	}
	send_progress(call);
	set_tick(call, PROGRESS_INTERVAL_MS);
}

static int64_t seconds_to_answer(const struct mcp_request *request)
{
	if (request->answer_within_s)
		return request->answer_within_s;
	if (progress_token(request->message))
		return ANSWER_WITHIN_MAX_S;
	return failpoint_number("mcp.answer-within", ANSWER_WITHIN_DEFAULT_S);
}

static void add_waiter(struct tool_call *call, const struct mcp_request *request, bool began_call)
{
	call->waiter = (struct waiter){ json_incref((json_t *)request->message),
					text_copy(request->session), began_call,
					clock_monotonic_ms() + seconds_to_answer(request) * 1000,
					request->reply };
	set_tick(call, FIRST_PROGRESS_MS);
}

static int wait_again(struct calls *calls, const struct mcp_request *request, const char *name,
		      struct error *err)
{
	struct tool_call *call = map_get(&calls->by_name, name);

	if (!call) {
		error_set(err, FAULT_MISSING, "there is no call '%.40s'", name);
		return error_hint(err,
				  "a result is given once, is kept for an hour at most, and is "
				  "lost if the server restarts; status shows how things stand");
	}
	if (call->waiter.message)
		return error_set(err, FAULT_INPUT, "another request already waits for call '%s'",
				 name);
	add_waiter(call, request, false);
	if (call->result)
		forget(call);
	return 0;
}

/* `kill` takes the name of an unfinished `exec` too. Returns whether it was given one. */
static bool kill_unfinished(struct calls *calls, const struct mcp_request *request,
			    const char *name)
{
	struct tool_call *call = map_get(&calls->by_name, name);

	if (!call || call->tool != &tool_exec)
		return false;

	const char *said = call->result ? "the call had finished, and wait gives its result" :
					  "the call is cancelled, which ends its command";

	rpc_finish(&request->reply,
		   revision_respond(request->message, tool_text_result(said, false)));
	if (!call->result) {
		call->result = tool_text_result(said, true);
		forget(call);
	}
	return true;
}

/* The oldest result that nobody has asked for gives way to a new call. */
static int make_room(struct calls *calls, struct error *err)
{
	struct tool_call *oldest = NULL;

	if (calls->by_name.count < CALLS_MAX)
		return 0;
	list_each (entry, &calls->by_name) {
		struct tool_call *call = entry->value;

		if (call->result && (!oldest || call->began_ms < oldest->began_ms))
			oldest = call;
	}
	if (!oldest)
		return error_set(err, FAULT_TRANSIENT, "%d calls are under way already", CALLS_MAX);
	forget(oldest);
	return 0;
}

int calls_begin(struct calls *calls, const struct mcp_request *request, const struct tool *tool,
		const json_t *arguments, struct error *err)
{
	if (tool == &tool_wait)
		return wait_again(calls, request, json_get_text(arguments, "call"), err);
	if (tool == &tool_kill && kill_unfinished(calls, request, json_get_text(arguments, "id")))
		return 0;
	if (make_room(calls, err) < 0)
		return -1;

	struct tool_call *call = xalloc(sizeof(*call));
	owned(char) suffix = random_hex(6);
	const struct tool_order order = { calls->cli, request->token, tool,
					  arguments,  on_finished,    call };

	*call = (struct tool_call){ calls, text_format("%s-%s", tool->name, suffix), tool,
				    clock_monotonic_ms() };
	alarm_init(&call->tick, calls->loop, on_tick, call);
	alarm_init(&call->expiry, calls->loop, forget, call);
	map_put(&calls->by_name, call->name, call);
	if (tool_process_start(calls->loop, &order, &call->process, err) < 0) {
		forget(call);
		return -1;
	}
	add_waiter(call, request, true);
	return 0;
}

static struct tool_call *find_awaited(const struct calls *calls, const char *session,
				      const json_t *id)
{
	list_each (entry, &calls->by_name) {
		const struct waiter *waiter = &((struct tool_call *)entry->value)->waiter;

		if (text_equal(waiter->session, session) &&
		    json_equal(json_object_get(waiter->message, "id"), id))
			return entry->value;
	}
	return NULL;
}

bool calls_have_request(const struct calls *calls, const char *session, const json_t *id)
{
	return find_awaited(calls, session, id) != NULL;
}

void calls_cancel(struct calls *calls, const char *session, const json_t *id)
{
	struct tool_call *call = find_awaited(calls, session, id);

	if (call && call->waiter.began_call)
		forget(call);
	else if (call)
		answer_waiter(call, NULL);
}

void calls_drop_deadlines(struct calls *calls)
{
	calls->has_deadlines = false;
}

bool calls_are_over(const struct calls *calls)
{
	return calls->by_name.count == 0;
}

struct calls *calls_new(sd_event *loop, const struct invocation *cli)
{
	struct calls *calls = xalloc(sizeof(*calls));

	*calls = (struct calls){ loop, cli, .has_deadlines = true };
	return calls;
}

void calls_free(struct calls *calls)
{
	if (!calls)
		return;

	struct map left = calls->by_name;

	calls->by_name = (struct map){ 0 };
	map_release_with(&left, forget);
	free(calls);
}
