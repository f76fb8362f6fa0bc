#include "worker/worker.h"

#include <assert.h>

#include "base/text.h"
#include "loop/alarm.h"
#include "worker/message.h"

/* A standby is replaced only after a pause in the work, whose processor time it would take. */
enum { STANDBY_PAUSE_MS = 100, STANDBY_RETRY_MS = 60 * 1000, TITLE_ROOM = 120 };

struct worker_standby {
	sd_event *events;
	struct worker *worker; /* or NULL */
	struct alarm replace;
};

static struct worker_standby *process_standby;

struct worker {
	struct worker_request request; /* only its callbacks and `held` stay valid */
	struct subprocess *process;    /* NULL if it could not be started */
	struct alarm not_started;
	struct response response;
	bool wanted_standby;
};

void worker_free(struct worker *worker)
{
	if (!worker)
		return;
	if (worker->wanted_standby && process_standby)
		alarm_set(&process_standby->replace, STANDBY_PAUSE_MS);
	subprocess_free(worker->process);
	alarm_release(&worker->not_started);
	response_release(&worker->response);
	free(worker);
}

static void finish(void *context)
{
	struct worker *worker = context;

	response_deliver(&worker->response, &worker->request);
	worker_free(worker);
}

static void on_line(const char *line, void *context)
{
	struct worker *worker = context;

	if (!response_read(&worker->response, line, &worker->request))
		worker_kill(worker);
}

/* The reply is passed on only here, so that the caller never acts beside a worker that lives. */
static void on_ended(const struct subprocess_end *end, void *context)
{
	struct worker *worker = context;

	worker->process = NULL;
	response_set_ended(&worker->response, end);
	finish(worker);
}

/* Starts the process, and sends it only the setup. */
static struct worker *spawn(sd_event *events, enum worker_program program,
			    const struct worker_request *request)
{
	struct worker *worker = xalloc(sizeof(*worker));
	const struct subprocess_options options = { .line = on_line,
						    .ended = on_ended,
						    .context = worker };
	scoped(error) err = { 0 };

	worker->request = *request;
	alarm_init(&worker->not_started, events, finish, worker);
	if (message_start_process(events, program, request->setup, request, options,
				  &worker->process, &err) < 0) {
		response_set_not_started(&worker->response, &err);
		alarm_set(&worker->not_started, 0);
	}
	return worker;
}

static void on_standby_ended(const struct worker_reply *reply UNUSED, void *context)
{
	struct worker_standby *standby = context;

	standby->worker = NULL;
	alarm_set(&standby->replace, STANDBY_RETRY_MS);
}

static void replace_standby(void *context)
{
	struct worker_standby *standby = context;
	owned(char) padded = text_format("%-*s", TITLE_ROOM, "standby");
	owned(json) setup = json_pack("{sb}", "standby", true);
	const struct worker_request request = {
		.kind = padded, .setup = setup, .done = on_standby_ended, .context = standby
	};

	if (standby->worker)
		return;
	standby->worker = spawn(standby->events, WORKER_NODE, &request);
	worker_clear_deadline(standby->worker);
}

struct worker_standby *worker_standby_new(sd_event *events)
{
	assert(!process_standby);
	process_standby = xalloc(sizeof(*process_standby));
	process_standby->events = events;
	alarm_init(&process_standby->replace, events, replace_standby, process_standby);
	alarm_set(&process_standby->replace, STANDBY_PAUSE_MS);
	return process_standby;
}

void worker_standby_free(struct worker_standby *standby)
{
	process_standby = NULL;
	worker_free(standby->worker);
	alarm_release(&standby->replace);
	free(standby);
}

/* Gives the request to the standby; NULL if none is ready. */
static struct worker *take_standby(const struct worker_request *request)
{
	struct worker *worker = process_standby->worker;

	alarm_clear(&process_standby->replace);
	if (!worker || !worker->process || worker->response.complete)
		return NULL;
	process_standby->worker = NULL;
	worker->request = *request;
	subprocess_set_deadline(worker->process, request->timeout_ms);
	return worker;
}

struct worker *worker_start(sd_event *events, enum worker_program program,
			    const struct worker_request *request)
{
	bool wants_standby = process_standby && program == WORKER_NODE && request->held &&
			     !request->setup;
	struct worker *worker = wants_standby ? take_standby(request) : NULL;
	owned(char) title = worker ? text_format("%s %s", request->kind,
						 request->subject ? request->subject : "") :
				     NULL;
	owned(char) line = message_encode_request(request, title);

	if (!worker)
		worker = spawn(events, program, request);
	worker->wanted_standby = wants_standby;
	if (worker->process)
		subprocess_send_line(worker->process, line);
	if (worker->process && !request->held)
		subprocess_end_input(worker->process);
	return worker;
}

bool worker_is_held(const struct worker *worker)
{
	return worker->request.held;
}

void worker_proceed(struct worker *worker)
{
	assert(worker_is_held(worker));
	worker->request.held = false;
	/* It could not be started, which `done` is about to tell. */
	if (!worker->process)
		return;
	subprocess_send_line(worker->process, "{\"proceed\":true}");
	subprocess_end_input(worker->process);
}

void worker_clear_deadline(struct worker *worker)
{
	if (worker->process)
		subprocess_clear_deadline(worker->process);
}

int worker_take_descriptor(struct worker *worker)
{
	return subprocess_take_descriptor(worker->process);
}

void worker_kill(struct worker *worker)
{
	if (worker->process)
		subprocess_kill(worker->process);
}

void worker_linger(const struct worker *worker, int64_t deadline_ms)
{
	if (worker->process)
		subprocess_linger(worker->process, deadline_ms);
}

struct blocking_call {
	bool done;
	json_t *result;
	struct error *err;
};

static void on_call_done(const struct worker_reply *reply, void *context)
{
	struct blocking_call *call = context;

	call->done = true;
	call->result = json_incref((json_t *)reply->result);
	if (reply->failure) {
		error_release(call->err);
		*call->err = *reply->failure;
		*reply->failure = (struct error){ 0 };
	}
}

int worker_call(enum worker_program program, const struct worker_request *request, json_t **result,
		struct error *err)
{
	__attribute__((cleanup(sd_event_unrefp))) sd_event *events = NULL;
	struct blocking_call call = { .err = err };
	struct worker_request blocking = *request;
	int code = sd_event_new(&events);

	if (code < 0)
		return error_code(err, code, "cannot wait for a worker");
	blocking.held = false;
	blocking.progress = NULL;
	blocking.done = on_call_done;
	blocking.context = &call;

	struct worker *worker = worker_start(events, program, &blocking);

	while (!call.done && code >= 0)
		code = sd_event_run(events, UINT64_MAX);
	if (!call.done) {
		worker_free(worker);
		return error_code(err, code, "cannot wait for a worker");
	}
	if (!call.result)
		return -1;
	*result = call.result;
	return 0;
}
