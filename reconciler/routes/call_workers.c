#include "routes/call_workers.h"

#include "base/clock.h"
#include "base/log.h"
#include "base/text.h"
#include "loop/alarm.h"
#include "net/command_packets.h"
#include "worker/worker.h"

#define ABANDONED "its caller hung up, or its key was revoked or has expired"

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
	stream_opener *open_stream;
	int link; /* a copy of the worker's end of its stream, until PACKET_EXIT; or -1 */
	struct worker *process;	  /* NULL once it has ended, while its stream is still being read */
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
	/* A command that has ended by itself was not interrupted, even if its output was. */
	const bool interrupted = worker->interruption && !json_object_get(result, "exit_status");
	const struct exec_end end = {
		.exit_status = (int)json_get_number(result, "exit_status"),
		.failure = interrupted ? worker->interruption :
			   result      ? json_get_text(result, "error") :
					 failure->text,
		.transcript = json_object_get(result, "transcript"),
		.interrupted = interrupted,
	};
	scoped(error) err = { 0 };

	if (execs_end(worker->workers->execs, worker->exec, &end, &err) < 0)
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
	worker->reply.send(worker->reply.context, result, result ? NULL : failure);
	fd_close(&worker->link);
	free(worker->actor);
	free(worker);
}

/* A reply would abort the stream, so that waits until the caller has read all and hung up. */
static void send_exit(struct call_worker *worker, const json_t *result, const struct error *failure)
{
	owned(json) refusal = result ? NULL :
				       json_pack("{so so}", "error", json_text(failure->text),
						 "hint", json_text(failure->hint));
	owned(char) text = json_canonical(result ? result : refusal);

	packet_send_exit(worker->link, text);
	fd_close(&worker->link);
}

static void on_done(const struct worker_reply *reply, void *context)
{
	struct call_worker *worker = context;
	owned(json) shown = json_copy((json_t *)reply->result);
	scoped(error) own = { 0 };
	struct error *failure = reply->failure ? reply->failure : &own;

	worker->process = NULL;
	if (worker->open_stream && json_get_flag(shown, "abandoned") && !worker->interruption)
		worker->interruption = ABANDONED;
	/* The output of a stream may have been cut short, whatever the result says. */
	if (worker->interruption && (!shown || worker->open_stream)) {
		json_decref(take(shown));
		error_set(failure, FAULT_DENIED, "the command was ended: %s", worker->interruption);
	} else if (reply->ending != WORKER_REPLIED) {
		error_set(failure, FAULT_TRANSIENT, "the process that was to answer %s",
			  reply->how);
	}
	if (worker->exec) {
		end_exec(worker, reply->result, failure);
		json_object_del(shown, "transcript");
	}
	if (worker->link >= 0 && !reply_is_abandoned(&worker->reply))
		send_exit(worker, shown, failure);
	else
		finish(worker, shown, failure);
}

static void interrupt(struct call_worker *worker, const char *why)
{
	worker->interruption = why;
	worker_kill(worker->process);
}

static void on_stream_ready(const char *progress UNUSED, void *context)
{
	struct call_worker *worker = context;
	owned_fd callers = worker_take_descriptor(worker->process);
	owned_fd link = worker_take_descriptor(worker->process);

	if (callers < 0 || link < 0) {
		interrupt(worker, "the reconciler has too many open files");
		return;
	}
	worker->link = fd_take(&link);
	worker->open_stream(worker->reply.context, fd_take(&callers));
}

/* Forgets the streams whose callers have left after their workers did. */
static void finish_streams(struct call_workers *workers)
{
	for (size_t i = workers->count; i-- > 0;)
		if (!workers->items[i]->process && reply_is_abandoned(&workers->items[i]->reply))
			finish(workers->items[i], NULL, &(struct error){ .text = ABANDONED });
}

/* A reply does not announce that it has been abandoned, so each is asked from time to time. */
static void check_callers(void *context)
{
	struct call_workers *workers = context;

	finish_streams(workers);
	list_each (item, workers) {
		struct call_worker *worker = *item;

		if (!worker->process)
			continue;
		if (reply_is_abandoned(&worker->reply))
			interrupt(worker, ABANDONED);
		else if (worker->exec && execs_has_lost_root(workers->execs, worker->exec))
			interrupt(worker, "it ran as root, which is no longer allowed");
	}
	if (workers->count > 0)
		alarm_set(&workers->check, CHECK_INTERVAL_MS);
}

int call_workers_check_room(struct call_workers *workers, const char *actor, struct error *err)
{
	size_t own = 0;

	finish_streams(workers);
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

	*worker = (struct call_worker){ workers,     text_copy(work->actor), work->exec,
					work->reply, work->open_stream,	     .link = -1 };
	if (workers->count == 0)
		alarm_set(&workers->check, CHECK_INTERVAL_MS);
	*list_add(workers) = worker;
	json_object_set_new(work->arguments, "data_dir", json_text(workers->setup->data_dir));

	const struct worker_request request = { .kind = work->kind,
						.arguments = work->arguments,
						.timeout_ms = (work->timeout_s + MARGIN_S) * 1000,
						.progress = work->open_stream ? on_stream_ready :
										NULL,
						.done = on_done,
						.context = worker };

	worker->process = worker_start(loop_events(workers->loop), WORKER_NODE, &request);
	if (work->open_stream)
		worker_clear_deadline(worker->process);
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
		if ((*item)->process)
			worker_kill((*item)->process);
	list_each (item, &left) {
		struct call_worker *worker = *item;

		/*
		 * Wait until the worker has ended its command. Once the reconciler exits, systemd
		 * kills whatever is left of it.
		 */
		if (worker->process)
			worker_linger(worker->process, deadline_ms);
		worker_free(worker->process);
		if (worker->exec)
			execs_interrupt(workers->execs, worker->exec, "the reconciler was stopped");
		finish(worker, NULL, &(struct error){ .text = "the reconciler is stopping" });
	}
	alarm_release(&workers->check);
	free(workers->items);
	free(workers);
}
