#include "routes/forwards.h"

#include <sys/socket.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "loop/alarm.h"
#include "model/lookup.h"
#include "routes/handlers.h"
#include "scheduler/preconditions.h"
#include "spec/stack/ports.h"
#include "worker/worker.h"

enum {
	FORWARDS_MAX = 512,
	FORWARDS_EACH = 128, /* for one caller */
	CHECK_INTERVAL_MS = 250,
	CONNECT_TIMEOUT_MS = 30 * 1000,
	/* The worker is kept this long after the last connection, for the next one. */
	WORKER_IDLE_MS = 10 * 1000,
	/* A caller's connections to a port are covered by one commit for this long. */
	RECORD_INTERVAL_MS = 60 * 60 * 1000,
};

enum forward_state {
	FORWARD_WAKING,	    /* the stack is asleep */
	FORWARD_WAITING,    /* the worker has been asked for its socket, so it cannot be freed */
	FORWARD_CONNECTING, /* the service has yet to accept */
	FORWARD_OPEN,	    /* paddock-api has the socket */
};

/* What a call asks to reach. */
struct target {
	unsigned port;
	const char *service; /* whose port it is; NULL if the spec does not declare it */
	bool by_number;
};

struct forward {
	struct forwards *forwards;
	char *stack, *incarnation, *actor;
	char *target; /* in words */
	unsigned port;
	uid_t user; /* these two are for port_socket_handle() */
	bool declared;
	struct reply reply; /* sending it ends the connection */
	stream_opener *open_stream;
	enum forward_state state;
	int activity; /* keeps the stack awake */
	/* In FORWARD_CONNECTING. */
	int socket;
	sd_event_source *connected;
	int64_t deadline_ms;
};

struct forwards {
	const struct route_parts *parts;
	struct forward **items;
	size_t count;
	struct worker_queue *worker; /* or NULL */
	struct alarm check, idle;
	struct {
		struct recorded {
			char *what; /* the caller, the incarnation and the port */
			int64_t until_ms;
		} * items;
		size_t count;
	} recorded;
};

/* Moves the last of the list into the place of this one. */
static void finish(struct forward *forward, const struct error *why)
{
	struct forwards *forwards = forward->forwards;
	size_t at = 0;

	while (forwards->items[at] != forward)
		at++;
	forwards->items[at] = forwards->items[--forwards->count];
	if (forwards->count == 0)
		alarm_set(&forwards->idle, WORKER_IDLE_MS);
	reply_error(&forward->reply, why);
	sd_event_source_disable_unref(forward->connected);
	fd_close(&forward->socket);
	activity_end(&forward->activity);
	free(forward->stack);
	free(forward->incarnation);
	free(forward->target);
	free(forward->actor);
	free(forward);
}

/* Fails if the connection has to end now. */
static int check(const struct forward *forward, struct error *err)
{
	const struct ledger *ledger = forward->forwards->parts->ledger;
	const struct record *record = ledger_record(ledger, forward->stack);

	if (reply_require_wanted(&forward->reply, err) < 0)
		return -1;
	if (!record || !text_equal(record->incarnation, forward->incarnation))
		return error_set(err, FAULT_MISSING, "stack '%s' has ended", forward->stack);
	if (forward->state == FORWARD_CONNECTING && clock_left_ms(forward->deadline_ms) == 0)
		return error_set(err, FAULT_TRANSIENT,
				 "%s has not accepted the connection within %d s", forward->target,
				 CONNECT_TIMEOUT_MS / 1000);
	return require_running_record(ledger, forward->stack, &record, err);
}

static int require_connected(const struct forward *forward, struct error *err)
{
	int code = 0;

	if (getsockopt(forward->socket, SOL_SOCKET, SO_ERROR, &code, &(socklen_t){ sizeof(code) }) <
	    0)
		code = errno;
	if (code == 0)
		return 0;
	if (code != ECONNREFUSED)
		return error_code(err, code, "cannot connect to %s", forward->target);
	error_set(err, FAULT_TRANSIENT, "nothing listens on %s in stack '%s'", forward->target,
		  forward->stack);
	return error_hint(err, "'paddock status %s' shows whether it runs", forward->stack);
}

static int on_connected(sd_event_source *source UNUSED, int fd UNUSED, uint32_t events UNUSED,
			void *context)
{
	struct forward *forward = context;
	scoped(error) err = { 0 };

	forward->connected = sd_event_source_disable_unref(forward->connected);
	forward->state = FORWARD_OPEN;
	if (check(forward, &err) < 0 || require_connected(forward, &err) < 0)
		finish(forward, &err);
	else
		forward->open_stream(forward->reply.context, fd_take(&forward->socket));
	return 0;
}

static void on_socket(const struct worker_reply *reply, void *context)
{
	struct forward *forward = context;
	sd_event *events = loop_events(forward->forwards->parts->loop);
	scoped(error) err = { 0 };

	if (reply->failure) {
		finish(forward, reply->failure);
		return;
	}
	forward->state = FORWARD_CONNECTING;
	forward->deadline_ms = clock_monotonic_ms() + CONNECT_TIMEOUT_MS;
	forward->socket = worker_queue_take_descriptor(forward->forwards->worker);

	int code = forward->socket < 0 ?
			   -EMFILE :
			   sd_event_add_io(events, &forward->connected, forward->socket, EPOLLOUT,
					   on_connected, forward);

	if (code < 0) {
		error_code(&err, code, "cannot connect to %s", forward->target);
		finish(forward, &err);
	}
}

/* The connection has been allowed, recorded and counted. */
static void connect_once_awake(struct forward *forward)
{
	struct forwards *forwards = forward->forwards;

	if (node_is_asleep(forwards->parts->node, forward->stack))
		return;
	forward->state = FORWARD_WAITING;

	owned(json) arguments = json_pack("{so ss si sI sb}", "data_dir",
					  json_text(forwards->parts->setup->data_dir), "stack",
					  forward->stack, "port", (int)forward->port, "user",
					  (json_int_t)forward->user, "declared", forward->declared);

	if (!forwards->worker) {
		owned(json) setup = json_pack("{ss}", "title", "forward");

		forwards->worker = worker_queue_new(loop_events(forwards->parts->loop), WORKER_NODE,
						    setup);
	}
	worker_queue_send(forwards->worker,
			  &(struct worker_request){ .kind = "port-socket",
						    .arguments = arguments,
						    .timeout_ms = CONNECT_TIMEOUT_MS,
						    .done = on_socket,
						    .context = forward });
}

/* A reply does not announce that it has been abandoned, so each is asked from time to time. */
static void check_all(void *context)
{
	struct forwards *forwards = context;

	for (size_t i = forwards->count; i-- > 0;) {
		struct forward *forward = forwards->items[i];
		scoped(error) err = { 0 };

		if (forward->state != FORWARD_WAITING && check(forward, &err) < 0)
			finish(forward, &err);
		else if (forward->state == FORWARD_WAKING)
			connect_once_awake(forward);
	}
	if (forwards->count > 0)
		alarm_set(&forwards->check, CHECK_INTERVAL_MS);
}

static bool has_room(const struct forwards *forwards, const char *actor)
{
	size_t own = 0;

	list_each (forward, forwards)
		own += text_equal((*forward)->actor, actor);
	return own < FORWARDS_EACH && forwards->count < FORWARDS_MAX;
}

static int require_room(struct forwards *forwards, const char *actor, struct error *err)
{
	/* Some may have closed since they were last looked at. */
	if (!has_room(forwards, actor))
		check_all(forwards);
	if (has_room(forwards, actor))
		return 0;
	error_set(err, FAULT_TRANSIENT, "too many forwarded connections are open");
	return error_hint(err, "one caller may have %d at once, and all together %d", FORWARDS_EACH,
			  FORWARDS_MAX);
}

/* Forgets the commits that are too old to cover a connection. */
static bool is_recorded(struct forwards *forwards, const char *what)
{
	bool found = false;
	size_t kept = 0;

	list_each (recorded, &forwards->recorded) {
		if (clock_left_ms(recorded->until_ms) == 0) {
			free(recorded->what);
			continue;
		}
		found |= text_equal(recorded->what, what);
		forwards->recorded.items[kept++] = *recorded;
	}
	forwards->recorded.count = kept;
	return found;
}

static char *describe(const struct target *target)
{
	return target->service ?
		       text_format("port %u of service '%s'", target->port, target->service) :
		       text_format("port %u", target->port);
}

/* A call without a stream is the start of a `paddock forward`, and always gets a commit. */
static int record_forward(const struct call *call, const struct record *record,
			  const struct target *target, struct error *err)
{
	const struct route_parts *parts = call->parts;
	const char *caller = call->caller->key_id ? call->caller->key_id : call->actor;
	owned(char) what = text_format("%s %s %u", caller, record->incarnation, target->port);
	bool is_covered = is_recorded(parts->forwards, what);

	if (!is_covered)
		*list_add(&parts->forwards->recorded) =
			(struct recorded){ take(what), clock_monotonic_ms() + RECORD_INTERVAL_MS };
	if (!is_covered || !call->open_stream) {
		owned(action) action = action_new(ACTION_FORWARD, record->name, call->actor,
						  record->release->revision);
		owned(char) described = describe(target);
		scoped(pairs) trailers = { 0 };

		action->why = text_format("to %s", described);
		if (target->service)
			pairs_set(&trailers, "Paddock-Service", target->service);
		ledger_log(parts->ledger, action, RESULT_OK, &trailers);
		loop_wake(parts->loop);
	}
	return ledger_flush(parts->ledger, err);
}

static int find_by_name(const struct call *call, const struct record *serving,
			struct target *target, struct error *err)
{
	struct service_port port = { 0 };
	const char *name = NULL;

	if (json_need_text(call->body, "service", &name, err) < 0)
		return -1;
	if (stack_find_port(serving->release->spec, name, &port)) {
		*target = (struct target){ port.number, port.service->name };
		return 0;
	}
	if (!lookup_service(serving, name, err))
		return -1;
	error_set(err, FAULT_INPUT, "service '%s' of stack '%s' has no port", name, serving->name);
	return error_hint(err, "give it 'port' in the stack's file");
}

static int find_by_number(const struct call *call, const struct record *serving,
			  struct target *target, struct error *err)
{
	int64_t number = json_get_number(call->body, "port");
	scoped(service_ports) declared = { 0 };

	if (json_object_get(call->body, "service"))
		return error_set(err, FAULT_USAGE, "give 'service' or 'port', not both");
	if (number < 1 || number > UINT16_MAX)
		return error_set(err, FAULT_USAGE, "'port' takes a number from 1 to %d",
				 UINT16_MAX);
	*target = (struct target){ (unsigned)number, .by_number = true };
	service_ports_of_stack(&declared, serving->release->spec);
	list_each (port, &declared)
		if (port->number == target->port)
			target->service = port->service->name;
	return 0;
}

static int find_target(const struct call *call, const struct record *record, struct target *target,
		       struct error *err)
{
	struct record serving = *record;

	serving.release = node_serving_release(call->parts->node, record);
	return json_object_get(call->body, "port") ? find_by_number(call, &serving, target, err) :
						     find_by_name(call, &serving, target, err);
}

int post_forward(const struct call *call, struct error *err)
{
	struct forwards *forwards = call->parts->forwards;
	struct target target = { 0 };
	const struct record *record = NULL;

	if (require_running_record(call->parts->ledger, call->parameter, &record, err) < 0 ||
	    find_target(call, record, &target, err) < 0 ||
	    (call->open_stream && require_room(forwards, call->actor, err) < 0) ||
	    record_forward(call, record, &target, err) < 0)
		return -1;
	if (!call->open_stream) {
		reply_result(&call->reply, json_pack("{si}", "port", (int)target.port));
		return 0;
	}

	struct forward *forward = xalloc(sizeof(*forward));

	*forward = (struct forward){ .forwards = forwards,
				     .stack = text_copy(record->name),
				     .incarnation = text_copy(record->incarnation),
				     .target = describe(&target),
				     .actor = text_copy(call->actor),
				     .port = target.port,
				     .user = target.by_number ? record->uid : 0,
				     .declared = target.service != NULL,
				     .reply = call->reply,
				     .open_stream = call->open_stream,
				     .activity = node_keep_awake(call->parts->node, record->name),
				     .socket = -1 };
	if (forwards->count == 0)
		alarm_set(&forwards->check, CHECK_INTERVAL_MS);
	alarm_clear(&forwards->idle);
	*list_add(forwards) = forward;
	connect_once_awake(forward);
	return 0;
}

static void end_worker(void *context)
{
	struct forwards *forwards = context;

	worker_queue_free(take(forwards->worker));
}

struct forwards *forwards_new(const struct route_parts *parts)
{
	struct forwards *forwards = xalloc(sizeof(*forwards));

	forwards->parts = parts;
	alarm_init(&forwards->check, loop_events(parts->loop), check_all, forwards);
	alarm_init(&forwards->idle, loop_events(parts->loop), end_worker, forwards);
	return forwards;
}

void forwards_free(struct forwards *forwards)
{
	if (!forwards)
		return;
	end_worker(forwards);
	for (size_t i = forwards->count; i-- > 0;)
		finish(forwards->items[i], &(struct error){ .text = "the reconciler is stopping" });
	list_each (recorded, &forwards->recorded)
		free(recorded->what);
	alarm_release(&forwards->check);
	alarm_release(&forwards->idle);
	free(forwards->recorded.items);
	free(forwards->items);
	free(forwards);
}
