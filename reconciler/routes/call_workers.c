#include "routes/call_workers.h"

#include "base/clock.h"
#include "base/log.h"
#include "base/text.h"
#include "loop/alarm.h"
#include "worker/worker.h"

enum {
	WORKERS_MAX = 96,
	WORKERS_EACH = 24, /* for one caller */
	CHECK_INTERVAL_MS = 250,
	MARGIN_S = 60, /* a worker has this long to enforce its own timeout */
	CLEAN_UP_MS = 5000,
};

struct call_worker {
	struct call_workers *workers;
	char *actor;
	uint64_t exec;
	struct reply reply;
	struct worker *process;
	const char *interruption; /* why it was ended early, or NULL */
};

struct call_workers {
	struct loop *loop;
	const struct setup *setup;
	struct execs *execs;
	struct call_worker **items;
	size_t count;
	struct alarm check;
};

static void end_exec(const struct call_worker *worker, const json_t *result,
		     const struct error *failure)
{
	struct execs *execs = worker->workers->execs;
	const struct exec_end end = { (int)json_get_number(result, "exit_status"),
				      result ? NULL : failure->text,
				      json_object_get(result, "transcript") };
	scoped(error) err = { 0 };

	if (worker->interruption && !result)
		execs_interrupt(execs, worker->exec, worker->interruption);
	else if (execs_end(execs, worker->exec, &end, &err) < 0)
		log_error(&err);
}

/* Replies with the result, or else with the failure. The worker's process is not freed. */
static void finish(struct call_worker *worker, const json_t *result, const struct error *failure)
{
	struct call_workers *workers = worker->workers;
	size_t kept = 0;

	list_each (other, workers)
		if (*other != worker)
			workers->items[kept++] = *other;
	workers->count = kept;
	if (worker->exec)
		end_exec(worker, result, failure);

	owned(json) shown = json_copy((json_t *)result);

	if (worker->exec)
		json_object_del(shown, "transcript");
	worker->reply.send(worker->reply.context, shown, result ? NULL : failure);
	free(worker->actor);
	free(worker);
}

static void on_done(const struct worker_reply *reply, void *context)
{
	const struct call_worker *worker = context;

	if (worker->interruption && !reply->result)
		error_set(reply->failure, FAULT_DENIED, "the command was ended: %s",
			  worker->interruption);
	else if (reply->ending != WORKER_REPLIED)
		error_set(reply->failure, FAULT_TRANSIENT, "the process that was to answer %s",
			  reply->how);
	finish(context, reply->result, reply->failure);
}

/* Why the worker has to end now, or NULL. */
static const char *find_interruption(const struct call_worker *worker)
{
	if (reply_is_abandoned(&worker->reply))
		return "its caller hung up, or its key was revoked";
	if (worker->exec && execs_has_lost_root(worker->workers->execs, worker->exec))
		return "it ran as root, which is no longer allowed";
	return NULL;
}

/* A reply does not announce that it has been abandoned, so each is asked from time to time. */
static void check_callers(void *context)
{
	struct call_workers *workers = context;

	list_each (item, workers) {
		struct call_worker *worker = *item;
		const char *why = find_interruption(worker);

		if (why) {
			worker->interruption = why;
			worker_kill(worker->process);
		}
	}
	if (workers->count > 0)
		alarm_set(&workers->check, CHECK_INTERVAL_MS);
}

int call_workers_check_room(const struct call_workers *workers, const char *actor,
			    struct error *err)
{
	size_t own = 0;

	list_each (worker, workers)
		own += text_equal((*worker)->actor, actor);
	if (own < WORKERS_EACH && workers->count < WORKERS_MAX)
		return 0;
	error_set(err, FAULT_TRANSIENT, "too many commands and readings of logs are under way");
	return error_hint(err, "one caller may have %d at once, and all together %d", WORKERS_EACH,
			  WORKERS_MAX);
}

void call_workers_start(struct call_workers *workers, const struct call_work *work)
{
	struct call_worker *worker = xalloc(sizeof(*worker));

	*worker = (struct call_worker){ workers, text_copy(work->actor), work->exec, work->reply };
	if (workers->count == 0)
		alarm_set(&workers->check, CHECK_INTERVAL_MS);
	*list_add(workers) = worker;
	json_object_set_new(work->arguments, "data_dir", json_text(workers->setup->data_dir));

	const struct worker_request request = { .kind = work->kind,
						.arguments = work->arguments,
						.timeout_ms = (work->timeout_s + MARGIN_S) * 1000,
						.done = on_done,
						.context = worker };

	worker->process = worker_start(loop_events(workers->loop), WORKER_NODE, &request);
}

struct call_workers *call_workers_new(struct loop *loop, const struct setup *setup,
				      struct execs *execs)
{
	struct call_workers *workers = xalloc(sizeof(*workers));

	*workers = (struct call_workers){ loop, setup, execs };
	alarm_init(&workers->check, loop_events(loop), check_callers, workers);
	return workers;
}

void call_workers_free(struct call_workers *workers)
{
	struct call_workers left = *workers;
	int64_t deadline_ms = clock_monotonic_ms() + CLEAN_UP_MS;

	workers->count = 0;
	list_each (item, &left)
		worker_kill((*item)->process);
	list_each (item, &left) {
		struct call_worker *worker = *item;

		/*
		 * Wait until the worker has ended its command. Once the reconciler exits, systemd
		 * kills whatever is left of it.
		 */
		worker_linger(worker->process, deadline_ms);
		worker_free(worker->process);
		worker->interruption = "the reconciler was stopped";
		finish(worker, NULL, &(struct error){ .text = "the reconciler is stopping" });
	}
	alarm_release(&workers->check);
	free(workers->items);
	free(workers);
}
