#include "desired/readers.h"

#include <sys/queue.h>

#include "loop/alarm.h"
#include "reader/process.h"
#include "worker/privileges.h"
#include "worker/worker.h"

enum { MEMORY_MIB = 1024, IDLE_MS = 2 * 60 * 1000 };

static const struct role {
	const char *title; /* as `ps` shows it */
	uid_t user;
	unsigned timeout_s;
	unsigned reply_mib;
	bool stays; /* when it is idle, so that a push finds its cache of parsed files warm */
} roles[READER_COUNT] = {
	[READER_MAIN] = { "main", USER_MAIN_READER, 120, 64, true },
	[READER_PULLS] = { "pulls", USER_PULL_READER, 30, 8 },
	[READER_UNAPPROVED] = { "unapproved", USER_UNAPPROVED_READER, 30, 4 },
	[READER_REQUESTS] = { "requests", USER_REQUEST_READER, 30, 8 },
};

struct reader_call {
	STAILQ_ENTRY(reader_call) link;
	const char *kind;
	json_t *arguments;
	reader_done *done; /* NULL once it is cancelled */
	void *context;
	bool repeated;
};

/* One reader. Calls wait here and not in the worker's queue, so a cancelled one is never sent. */
struct lane {
	const struct role *role;
	const struct setup *setup;
	sd_event *events;
	struct worker_queue *worker; /* NULL while it has no process */
	STAILQ_HEAD(, reader_call) waiting;
	struct reader_call *sent; /* or NULL */
	struct alarm idle;
};

struct readers {
	struct lane lanes[READER_COUNT];
};

static void reader_call_free(struct reader_call *call)
{
	if (call)
		json_decref(call->arguments);
	free(call);
}

DEFINE_OWNED(reader_call)

void reader_call_cancel(struct reader_call *call)
{
	if (call)
		call->done = NULL;
}

static struct reader_call *take_waiting(struct lane *lane)
{
	struct reader_call *call = STAILQ_FIRST(&lane->waiting);

	STAILQ_REMOVE_HEAD(&lane->waiting, link);
	return call;
}

static void stop_process(void *context)
{
	struct lane *lane = context;

	worker_queue_free(take(lane->worker));
}

static void on_reply(const struct worker_reply *reply, void *context);

static void send_to_worker(struct lane *lane)
{
	const struct role *role = lane->role;
	const struct worker_request request = { .kind = lane->sent->kind,
						.arguments = lane->sent->arguments,
						.timeout_ms = (int64_t)role->timeout_s * 1000,
						.reply_max = (size_t)role->reply_mib << 20,
						.done = on_reply,
						.context = lane };

	if (!lane->worker) {
		const struct config *config = lane->setup->config;
		const struct remote *remote = &lane->setup->remote;
		owned(json) setup = reader_setup(role->title, role->user, (size_t)MEMORY_MIB << 20,
						 remote->mirror, config,
						 config->repo ? config->repo : remote->url);

		lane->worker = worker_queue_new(lane->events, WORKER_READER, setup);
	}
	alarm_clear(&lane->idle);
	worker_queue_send(lane->worker, &request);
}

static void send_next(struct lane *lane)
{
	while (!lane->sent && !STAILQ_EMPTY(&lane->waiting)) {
		owned(reader_call) call = take_waiting(lane);

		if (call->done) {
			lane->sent = take(call);
			send_to_worker(lane);
		}
	}
	if (!lane->sent && !lane->role->stays)
		alarm_set(&lane->idle, IDLE_MS);
}

static void explain_overrun(const struct role *role, const struct worker_reply *reply)
{
	if (reply->ending == WORKER_LATE)
		error_set(reply->failure, FAULT_TRANSIENT, "reading it took more than %u seconds",
			  role->timeout_s);
	else if (reply->ending == WORKER_DIED)
		error_set(reply->failure, FAULT_TRANSIENT,
			  "the reader %s (its bounds are %d MiB of memory and %u MiB of results)",
			  reply->how, MEMORY_MIB, role->reply_mib);
}

static void on_reply(const struct worker_reply *reply, void *context)
{
	struct lane *lane = context;

	/* One death need not be the input's fault: anything on the host can kill a process. */
	if (reply->ending == WORKER_DIED && lane->sent->done && !lane->sent->repeated) {
		lane->sent->repeated = true;
		send_to_worker(lane);
		return;
	}

	owned(reader_call) call = take(lane->sent);

	explain_overrun(lane->role, reply);
	/* A new process repairs the repository's modes, which may be why this one failed. */
	if (reply->failure && lane->role->stays)
		stop_process(lane);
	if (call->done)
		call->done(&(struct reader_reply){ reply->result, reply->failure,
						   reply->ending != WORKER_REPLIED },
			   call->context);
	send_next(lane);
}

struct reader_call *readers_send(struct readers *readers, enum reader reader, const char *kind,
				 json_t *arguments, reader_done *done, void *context)
{
	struct lane *lane = &readers->lanes[reader];
	struct reader_call *call = xalloc(sizeof(*call));

	*call = (struct reader_call){
		.kind = kind, .arguments = arguments, .done = done, .context = context
	};
	STAILQ_INSERT_TAIL(&lane->waiting, call, link);
	send_next(lane);
	return call;
}

struct readers *readers_new(sd_event *events, const struct setup *setup)
{
	struct readers *readers = xalloc(sizeof(*readers));

	for (size_t i = 0; i < READER_COUNT; i++) {
		struct lane *lane = &readers->lanes[i];

		*lane = (struct lane){ &roles[i], setup, events };
		STAILQ_INIT(&lane->waiting);
		alarm_init(&lane->idle, events, stop_process, lane);
	}
	return readers;
}

void readers_free(struct readers *readers)
{
	for (size_t i = 0; i < READER_COUNT; i++) {
		struct lane *lane = &readers->lanes[i];

		stop_process(lane);
		reader_call_free(lane->sent);
		while (!STAILQ_EMPTY(&lane->waiting))
			reader_call_free(take_waiting(lane));
		alarm_release(&lane->idle);
	}
	free(readers);
}
