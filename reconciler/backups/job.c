#include "backups/job.h"

#include "backups/marks.h"
#include "base/clock.h"
#include "base/text.h"
#include "model/backup_work.h"
#include "scheduler/data_preconditions.h"
#include "scheduler/preconditions.h"

enum { TIMEOUT_MS = 24 * 3600 * 1000, US_PER_S = 1000 * 1000 };

/* What the job does next, once the step before has answered. */
enum stage { STAGE_BEGIN, STAGE_SEND, STAGE_RESTORE, STAGE_END, STAGE_OVER };

struct backup_job {
	const struct backup_parts *parts;
	bool restores;
	struct action
		*action; /* a backup's, on the trail; of a restore, only its members are used */
	char *id;
	struct reply reply;

	enum stage stage;
	bool waits;	       /* for the answer of a worker or of the scheduler */
	struct worker *worker; /* or NULL */
	json_t *answer;	       /* the last one */
	struct error failure;

	char *copy;
	uint64_t operation; /* of a backup, once it has begun */
	int64_t started_us;
};

struct backup_job *backup_job_new(const struct backup_parts *parts,
				  const struct backup_request *request)
{
	struct backup_job *job = xalloc(sizeof(*job));

	job->parts = parts;
	job->restores = request->restores;
	job->action = action_new(ACTION_BACKUP, request->stack, request->actor, NULL);
	job->action->why = text_copy(request->why);
	job->id = text_copy(request->id);
	job->reply = request->reply;
	return job;
}

static void take_answer(struct backup_job *job, const json_t *answer, const struct error *failure)
{
	job->waits = false;
	json_decref(job->answer);
	job->answer = json_deep_copy(answer);
	if (failure) {
		error_set(&job->failure, failure->kind, "%s", failure->text);
		text_set(&job->failure.hint, failure->hint);
	}
	loop_wake(job->parts->loop);
}

static void on_worker_done(const struct worker_reply *reply, void *context)
{
	struct backup_job *job = context;

	job->worker = NULL;
	take_answer(job, reply->result, reply->failure);
}

static void on_operation_done(void *context, const json_t *operation, const struct error *failure)
{
	struct backup_job *job = context;

	take_answer(job, operation, failure);
	if (!failure && !text_equal(json_get_text(operation, "result"), result_name(RESULT_OK)))
		error_set(&job->failure, FAULT_INPUT, "%s", json_get_text(operation, "summary"));
}

/* A backup that has begun goes on, but no data is replaced for someone who has hung up. */
static bool is_abandoned(const void *context)
{
	const struct backup_job *job = context;

	return job->restores && reply_is_abandoned(&job->reply);
}

static void submit(struct backup_job *job, enum action_kind kind, const char *why)
{
	struct action *action = action_new(kind, job->action->stack, job->action->actor, NULL);

	action->why = text_copy(why);
	action->copy = text_copy(job->copy);
	job->waits = true;
	scheduler_submit(job->parts->scheduler, action,
			 (struct reply){ on_operation_done, is_abandoned, job });
}

/* Fills in the members that every request has. */
static void start_worker(struct backup_job *job, const char *kind, struct backup_work work)
{
	const struct setup *setup = job->parts->setup;

	work.data_dir = setup->data_dir;
	work.config = setup->config->backup;
	work.host = setup->settings.host;
	work.stack = job->action->stack;
	work.copy = job->copy;

	owned(json) arguments = backup_work_to_json(&work);
	const struct worker_request request = { .kind = kind,
						.subject = work.stack,
						.arguments = arguments,
						.timeout_ms = TIMEOUT_MS,
						.done = on_worker_done,
						.context = job };

	job->waits = true;
	job->worker = worker_start(loop_events(job->parts->loop), WORKER_NODE, &request);
}

static void begin_backup(struct backup_job *job, const struct record *record)
{
	struct action *action = job->action;

	job->started_us = clock_now_us();
	if (record) {
		action->source = text_copy(record->release->revision);
		action->allotment.incarnation = text_copy(record->incarnation);
		submit(job, ACTION_COPY, "for a backup");
	}
	job->operation = ledger_begin(job->parts->ledger, action, NULL);
	loop_wake(job->parts->loop);
}

static void begin_restore(struct backup_job *job, const struct record *record)
{
	const char *storage = node_storage_name(job->parts->node, record);
	struct pool_space space;

	start_worker(job, "fetch-backup",
		     (struct backup_work){
			     .id = job->id,
			     .in_pool = text_equal(storage, STORAGE_NAME_POOL) &&
					node_measure_pool(job->parts->node, &space) });
}

static enum stage begin(struct backup_job *job)
{
	const struct backup_parts *parts = job->parts;
	const char *stack = job->action->stack;
	const struct record *record = NULL;

	if (reply_require_wanted(&job->reply, &job->failure) < 0 ||
	    backup_require_config(&parts->setup->config->backup, &job->failure) < 0 ||
	    (stack && (require_running_record(parts->ledger, stack, &record, &job->failure) < 0 ||
		       require_backed_up(record, &job->failure) < 0)))
		return STAGE_END;
	if (record)
		job->copy = upkeep_hold_copy(parts->upkeep);
	(job->restores ? begin_restore : begin_backup)(job, record);
	return job->restores ? STAGE_RESTORE : STAGE_SEND;
}

/* Nothing is removed from the repository before the backup's start is on the trail. */
static enum stage send_copy(struct backup_job *job)
{
	const struct backup_parts *parts = job->parts;
	const struct backup_config *config = &parts->setup->config->backup;
	const struct action *action = job->action;
	const struct record *record = action->stack ? ledger_record(parts->ledger, action->stack) :
						      NULL;
	unsigned keep = action->stack ? 0 : config->policy.keep;

	if (ledger_is_dirty(parts->ledger))
		return STAGE_SEND;
	if (record)
		keep = record->release->spec->backup.keep;
	start_worker(job, "send-backup",
		     (struct backup_work){
			     .incarnation = action->allotment.incarnation,
			     .revision = action->source,
			     .keep = keep,
			     .may_create = !marks_know_repository(parts->ledger, config) });
	return STAGE_END;
}

static enum stage restore_copy(struct backup_job *job)
{
	const json_t *backup = job->answer;
	owned(char) why = text_format("from backup %s, which host %s took of %s at %s",
				      json_get_text(backup, "id"), json_get_text(backup, "host"),
				      json_get_text(backup, "stack"),
				      json_get_text(backup, "taken_at"));
	owned(char) line = text_one_line(why);

	marks_note_repository(job->parts->ledger, &job->parts->setup->config->backup);
	submit(job, ACTION_RESTORE, line);
	return STAGE_END;
}

static void record_backup(const struct backup_job *job, enum result result)
{
	struct ledger *ledger = job->parts->ledger;
	owned(char) summary = text_one_line(
		job->failure.text ? job->failure.text : json_get_text(job->answer, "summary"));
	const struct outcome outcome = { .result = result,
					 .summary = summary,
					 .span = { job->started_us, clock_now_us() } };

	if (result == RESULT_OK)
		marks_note_repository(ledger, &job->parts->setup->config->backup);
	if (!job->action->stack) {
		scoped(backup_history) history = { 0 };

		marks_get_host_history(ledger, &history);
		if (result == RESULT_OK)
			backup_history_succeed(&history, job->started_us / US_PER_S);
		else
			backup_history_fail(&history, summary, clock_now());
		marks_set_host_history(ledger, &history);
	}
	ledger_end(ledger, job->operation, job->action, &outcome, NULL);
	loop_wake(job->parts->loop);
}

static void answer(struct backup_job *job)
{
	if (job->failure.text) {
		reply_error(&job->reply, &job->failure);
		return;
	}
	if (!job->restores)
		json_object_update_new(job->answer,
				       json_pack("{sI so}", "operation", (json_int_t)job->operation,
						 "stack", json_text(job->action->stack)));
	reply_result(&job->reply, take(job->answer));
}

static enum stage end(struct backup_job *job, enum result result)
{
	if (job->operation)
		record_backup(job, result);
	upkeep_release_copy(job->parts->upkeep, job->copy);
	answer(job);
	return STAGE_OVER;
}

static enum stage take_step(struct backup_job *job)
{
	switch (job->failure.text ? STAGE_END : job->stage) {
	case STAGE_BEGIN:
		return begin(job);
	case STAGE_SEND:
		return send_copy(job);
	case STAGE_RESTORE:
		return restore_copy(job);
	case STAGE_END:
		return end(job, job->failure.text ? RESULT_FAILED : RESULT_OK);
	case STAGE_OVER:
		break;
	}
	return STAGE_OVER;
}

bool backup_job_advance(struct backup_job *job)
{
	while (!job->waits && job->stage != STAGE_OVER) {
		enum stage before = job->stage;

		job->stage = take_step(job);
		if (job->stage == before)
			break;
	}
	return job->stage == STAGE_OVER;
}

void backup_job_free(struct backup_job *job)
{
	worker_free(job->worker);
	if (job->stage != STAGE_OVER) {
		error_set(&job->failure, FAULT_TRANSIENT, "the reconciler was stopped");
		end(job, RESULT_INTERRUPTED);
	}
	action_free(job->action);
	json_decref(job->answer);
	error_release(&job->failure);
	free(job->id);
	free(job->copy);
	free(job);
}
