#include "routes/deputies.h"

#include "base/clock.h"
#include "base/log.h"
#include "base/text.h"
#include "scheduler/execs.h"
#include "worker/worker.h"

enum { LOOK_MS = 250, MARGIN_S = 60, CLEARING_UP_MS = 5000 };

struct deputy {
	struct deputies *deputies;
	char *actor;
	uint64_t session;
	struct reply reply;
	struct worker *worker;
	const char *dismissed; /* why it was ended early, or NULL */
};

struct deputies {
	struct daemon *daemon;
	struct deputy **items;
	size_t count;
	struct alarm look;
};

static void end_session(const struct deputy *deputy, const json_t *result,
			const struct error *failure)
{
	struct execs *sessions = deputy->deputies->daemon->execs;
	scoped(error) err = { 0 };

	if (deputy->dismissed && !result)
		execs_interrupt(sessions, deputy->session, deputy->dismissed);
	else if (execs_end(sessions, deputy->session, (int)json_get_number(result, "exit_status"),
			   result ? NULL : failure->text, &err) < 0)
		log_error(&err);
}

/* With a result, or else a failure. Frees the deputy, but not its child. */
static void conclude(struct deputy *deputy, const json_t *result, const struct error *failure)
{
	struct deputies *deputies = deputy->deputies;
	size_t kept = 0;

	list_each (other, deputies)
		if (*other != deputy)
			deputies->items[kept++] = *other;
	deputies->count = kept;
	if (deputy->session)
		end_session(deputy, result, failure);
	deputy->reply.send(deputy->reply.context, result, result ? NULL : failure);
	free(deputy->actor);
	free(deputy);
}

static void on_done(const struct worker_reply *reply, void *context)
{
	if (reply->ending != WORKER_REPLIED)
		error_set(reply->failure, FAULT_PASSING, "the process that was to answer %s",
			  reply->how);
	conclude(context, reply->result, reply->failure);
}

/* Nothing tells the loop that a waiting caller has gone, or that its key has been revoked. */
static void on_look(void *context)
{
	struct deputies *deputies = context;

	list_each (item, deputies) {
		struct deputy *deputy = *item;

		if (deputy->reply.is_abandoned(deputy->reply.context)) {
			deputy->dismissed = "its caller hung up, or its key was revoked";
			worker_kill(deputy->worker);
		}
	}
	if (deputies->count > 0)
		alarm_set(&deputies->look, LOOK_MS);
}

int deputies_check_room(const struct deputies *deputies, const char *actor, struct error *err)
{
	size_t own = 0;

	list_each (deputy, deputies)
		own += text_equal((*deputy)->actor, actor);
	if (own < DEPUTIES_EACH && deputies->count < DEPUTIES_MAX)
		return 0;
	error_set(err, FAULT_PASSING, "too many commands and readings of logs are under way");
	return error_hint(err, "one caller may have %d at once, and all together %d", DEPUTIES_EACH,
			  DEPUTIES_MAX);
}

void deputies_send(struct deputies *deputies, const struct deputy_job *job)
{
	struct daemon *daemon = deputies->daemon;
	struct deputy *deputy = xalloc(sizeof(*deputy));

	*deputy = (struct deputy){ deputies, text_copy(job->actor), job->session, job->reply };
	if (deputies->count == 0)
		alarm_set(&deputies->look, LOOK_MS);
	*list_add(deputies) = deputy;
	json_object_set_new(job->arguments, "data_dir", json_text(daemon->setup->data_dir));

	const struct worker_request request = { .kind = job->kind,
						.arguments = job->arguments,
						.timeout_ms = (job->timeout_s + MARGIN_S) * 1000,
						.done = on_done,
						.context = deputy };

	deputy->worker = worker_start(loop_events(daemon->loop), WORKER_NODE, &request);
}

struct deputies *deputies_new(struct daemon *daemon)
{
	struct deputies *deputies = xalloc(sizeof(*deputies));

	deputies->daemon = daemon;
	alarm_init(&deputies->look, loop_events(daemon->loop), on_look, deputies);
	return deputies;
}

void deputies_free(struct deputies *deputies)
{
	struct deputies left = *deputies;
	int64_t deadline_ms = clock_monotonic_ms() + CLEARING_UP_MS;

	deputies->count = 0;
	list_each (item, &left)
		worker_kill((*item)->worker);
	list_each (item, &left) {
		struct deputy *deputy = *item;

		/* A service manager kills what outlives the daemon, so let it end its command
		 * first. */
		worker_linger(deputy->worker, deadline_ms);
		worker_free(deputy->worker);
		deputy->dismissed = "the reconciler was stopped";
		conclude(deputy, NULL, &(struct error){ .text = "the reconciler is stopping" });
	}
	alarm_release(&deputies->look);
	free(deputies->items);
	free(deputies);
}
