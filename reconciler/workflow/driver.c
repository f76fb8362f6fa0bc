#include "workflow/driver.h"

#include <string.h>

#include "base/log.h"
#include "base/text.h"
#include "desired/requests.h"
#include "ledger/remote_failure.h"
#include "model/layout.h"
#include "scheduler/scheduler.h"
#include "workflow/driver_private.h"
#include "workflow/next.h"

enum {
	PUSH_TIMEOUT_MS = 2 * 60 * 1000,
	/* What a turn may take beyond the persona's own time. */
	TURN_MARGIN_S = 20 * 60,
	/* In a row, of the machine or the network. With their back-off, about four minutes. */
	FAILURES_MAX = 9,
};

static struct action *describe(const struct driver *driver, enum action_kind kind, const char *why)
{
	struct action *action = action_new(kind, driver->stack, driver->run->actor,
					   run_head(driver->run));

	action->why = text_copy(why);
	return action;
}

static void fill_trailers(const struct driver *driver, struct pairs *trailers)
{
	pairs_set(trailers, TRAILER_RUN, driver->run->id);
	if (driver->persona)
		pairs_set(trailers, "Paddock-Persona", driver->persona);
	if (driver->run->pull)
		pairs_setf(trailers, "Paddock-Pull-Request", "%u", driver->run->pull);
}

void driver_tell(struct driver *driver, enum action_kind kind, enum result result, const char *why)
{
	owned(action) action = describe(driver, kind, why);
	scoped(pairs) trailers = { 0 };

	fill_trailers(driver, &trailers);
	ledger_put_run(driver->daemon->ledger, driver->run->id, driver->run);
	ledger_tell(driver->daemon->ledger, action, result, &trailers);
}

int driver_begin(struct driver *driver, enum action_kind kind, struct error *err)
{
	struct ledger *ledger = driver->daemon->ledger;
	scoped(pairs) trailers = { 0 };

	fill_trailers(driver, &trailers);
	driver->action = describe(driver, kind, driver->activity);
	driver->operation = ledger_begin(ledger, driver->action, &trailers);
	return ledger_flush(ledger, err);
}

void driver_end(struct driver *driver, enum result result, const char *summary)
{
	owned(action) action = take(driver->action);
	scoped(outcome) outcome = { .result = result, .summary = text_copy(summary) };
	scoped(pairs) trailers = { 0 };

	if (!action)
		return;
	text_set(&action->source, run_head(driver->run));
	fill_trailers(driver, &trailers);
	ledger_put_run(driver->daemon->ledger, driver->run->id, driver->run);
	ledger_end(driver->daemon->ledger, driver->operation, action, &outcome, &trailers);
}

void driver_conclude(struct driver *driver, enum run_phase phase, const char *reason)
{
	struct run *run = driver->run;
	scoped(strings) stacks = { 0 };
	scoped(error) already_gone = { 0 };

	run->phase = phase;
	text_set(&run->reason, reason);
	driver->persona = NULL;

	owned(char) why = text_format("%s: %s", run_phase_name(phase), reason);

	driver_tell(driver, ACTION_RUN, phase == RUN_STOPPED ? RESULT_FAILED : RESULT_OK, why);
	requests_withdraw(tracker_requests(driver->daemon->tracker), driver->stack, ACTOR_PADDOCK,
			  "its run has ended", &stacks, &already_gone);
	loop_wake(driver->daemon->loop);
}

static char *with_hint(const struct error *failure)
{
	return failure->hint ? text_format("%s; %s", failure->text, failure->hint) :
			       text_copy(failure->text);
}

void driver_finish(struct driver *driver, const struct error *failure)
{
	bool signed_off = driver->fetch != 0;

	if (failure) {
		driver_end(driver, RESULT_FAILED, failure->text);
		log_warning("run %s: %s", driver->run->id, failure->text);
		text_move(&driver->activity, text_format("retrying: %s", failure->text));
		backoff_fail(&driver->backoff);
	} else {
		driver->backoff = (struct backoff){ 0 };
	}
	driver->failures = failure ? driver->failures + 1 : 0;
	driver->busy = false;
	driver->child = NULL;
	driver->turn = NULL;
	driver->persona = NULL;
	driver->fetch = 0;
	if (failure && (driver->failures == FAILURES_MAX || failure->kind == FAULT_DENIED)) {
		owned(char) reason = with_hint(failure);

		driver_conclude(driver, signed_off ? RUN_REVIEW : RUN_STOPPED, reason);
	}
	loop_wake(driver->daemon->loop);
}

int driver_push(struct driver *driver, const char *commit, const char *branch,
		void (*ended)(const struct subprocess_end *, void *), struct error *err)
{
	const struct subprocess_options options = { .timeout_ms = PUSH_TIMEOUT_MS,
						    .ended = ended,
						    .context = driver };
	scoped(process) command = { 0 };

	remote_push_command(&driver->daemon->setup->remote, commit, branch, &command);
	return subprocess_start(loop_events(driver->daemon->loop), &command, &options,
				&driver->child, err);
}

bool driver_has_pushed(struct driver *driver, const struct subprocess_end *how, const char *branch)
{
	scoped(error) err = { 0 };

	if (how->ok)
		return true;
	remote_failure_explain(how, &driver->daemon->setup->remote, &err);
	error_wrap(&err, "cannot push %s", branch);
	driver_finish(driver, &err);
	return false;
}

/* The turns need only the host's own repository, so they go on. A person takes the result. */
static int keep_unpushed(struct driver *driver, const struct error *refusal, struct error *err)
{
	owned(char) ref = text_format("refs/heads/%s", driver->branch);
	owned(char) mirror = layout_path(driver->daemon->setup->data_dir, LAYOUT_REPOSITORY);
	owned(char) why = with_hint(refusal);

	if (repo_set_ref(ledger_repo(driver->daemon->ledger), ref, run_head(driver->run), err) < 0)
		return -1;
	text_move(&driver->unpushed,
		  text_format("%s; the commits are on that branch in %s", why, mirror));
	log_warning("run %s: %s", driver->run->id, driver->unpushed);
	return 0;
}

static int judge_push(struct driver *driver, const struct subprocess_end *how, struct error *err)
{
	scoped(error) refusal = { 0 };

	text_set(&driver->unpushed, NULL);
	if (how->ok)
		return 0;
	/* A hook's refusal, which may pass, reads "[remote rejected]". */
	if (strstr(how->complaints, " ! [rejected] "))
		return error_set(err, FAULT_DENIED, "someone else has pushed to %s",
				 driver->branch);
	remote_failure_explain(how, &driver->daemon->setup->remote, &refusal);
	error_wrap(&refusal, "cannot push %s", driver->branch);
	if (refusal.kind == FAULT_DENIED)
		return keep_unpushed(driver, &refusal, err);
	return error_set(err, FAULT_PASSING, "%s", refusal.text);
}

static void on_branch_pushed(const struct subprocess_end *how, void *context)
{
	struct driver *driver = context;
	scoped(error) err = { 0 };
	bool settled = judge_push(driver, how, &err) == 0;

	if (settled)
		text_set(&driver->pushed, run_head(driver->run));
	driver_finish(driver, settled ? NULL : &err);
}

static void record_turn(struct driver *driver, struct turn *taken)
{
	struct turn *turn = list_add(&driver->run->turns);

	*turn = *taken;
	*taken = (struct turn){ 0 };

	owned(char) summary = turn_describe(turn);
	owned(char) signoff = text_format("%s approves %.7s", turn->persona, turn->head);

	if (turn->commits > 0)
		requests_move(tracker_requests(driver->daemon->tracker), driver->stack, turn->head);
	driver_end(driver, turn->refusal ? RESULT_FAILED : RESULT_OK, summary);
	if (turn->verdict == TURN_APPROVE &&
	    strings_contain(&driver->run->workflow->signoff, turn->persona))
		driver_tell(driver, ACTION_SIGNOFF, RESULT_OK, signoff);
}

static bool is_stack_stopped(const struct driver *driver)
{
	const struct record *record = ledger_record(driver->daemon->ledger, driver->stack);

	return record && (record->suspended || record->restricting == RESTRICTING_BY_STOP);
}

static int read_turn(const struct worker_reply *reply, struct turn *turn, struct error *err)
{
	if (reply->ending != WORKER_REPLIED)
		return error_set(err, FAULT_PASSING, "the process for the turn %s", reply->how);
	if (reply->failure)
		return error_set(err, FAULT_PASSING, "%s", reply->failure->text);
	return turn_from_json(reply->result, turn, err);
}

static void on_turn_ended(const struct worker_reply *how, void *context)
{
	struct driver *driver = context;
	scoped(error) err = { 0 };
	scoped(turn) turn = { 0 };
	bool answered = read_turn(how, &turn, &err) == 0;

	/* A turn that Paddock has cut short does not count, and is taken again. */
	if ((!answered || turn.refusal) && is_stack_stopped(driver)) {
		driver_end(driver, RESULT_INTERRUPTED, "its stack was stopped");
		driver_finish(driver, NULL);
		return;
	}
	if (answered)
		record_turn(driver, &turn);
	driver_finish(driver, answered ? NULL : &err);
}

static const char *why_failing(const struct record *record)
{
	if (record->failed_update.reason)
		return record->failed_update.reason;
	return record->reason ? record->reason : "the stack cannot be made from this commit";
}

static int start_turn(struct driver *driver, const struct persona *persona, enum stage stage,
		      struct error *err)
{
	const struct daemon *daemon = driver->daemon;
	const struct record *record = ledger_record(daemon->ledger, driver->stack);
	struct run *run = driver->run;

	if (ledger_check_env(daemon->ledger, record->release, err) < 0)
		return error_wrap(err, "cannot use stack '%s'", driver->stack);
	/* A reboot brings back only what has been ready, and a turn needs the sandbox even so. */
	if (node_lacks_sandbox(daemon->node, record)) {
		scheduler_hurry(daemon->scheduler, driver->stack, true);
		return error_set(err, FAULT_PASSING, "stack '%s' is not running: %s", driver->stack,
				 why_failing(record));
	}
	text_set(&run->incarnation, record->incarnation);

	owned(json) order = json_pack(
		"{ss ss so so so}", "persona", persona->name, "data_dir", daemon->setup->data_dir,
		"run", run_to_json(run), "record", record_to_json(record), "verify",
		json_text(stage == STAGE_VERIFIED ? "passed" : why_failing(record)));
	owned(char) subject = text_format("%s %s", run->id, persona->name);
	const struct worker_request request = { "turn",
						subject,
						order,
						.timeout_ms = (persona->timeout_s + TURN_MARGIN_S) *
							      1000,
						.done = on_turn_ended,
						.context = driver };

	driver->persona = persona->name;
	text_move(&driver->activity,
		  text_format("turn %zu, %s", run->turns.count + 1, persona->name));
	if (driver_begin(driver, ACTION_TURN, err) < 0)
		return -1;
	driver->turn = worker_start(loop_events(daemon->loop), WORKER_NODE, &request);
	return 0;
}

static enum stage find_stage(const struct driver *driver)
{
	const struct daemon *daemon = driver->daemon;
	const struct record *record = ledger_record(daemon->ledger, driver->stack);
	const struct release *wanted = map_get(&tracker_desired(daemon->tracker)->releases,
					       driver->stack);

	if (!map_get(ledger_requests(daemon->ledger), driver->stack) ||
	    (record && (record->state == RECORD_EXPIRED || record->state == RECORD_EXPIRING)))
		return STAGE_GONE;
	if (!record || !record_is_live(record) || record->suspended ||
	    !scheduler_is_settled(daemon->scheduler, driver->stack))
		return STAGE_BUSY;
	if (record->state != RECORD_READY || !release_equal(record->release, wanted))
		return STAGE_FAILING;
	list_each (check, &record->release->spec->verify)
		if (!text_equal(pairs_get(&record->checks, check->name), "ok"))
			return STAGE_FAILING;
	return STAGE_VERIFIED;
}

static char *describe_wait(const struct driver *driver)
{
	const struct action *deferred = scheduler_deferred(driver->daemon->scheduler,
							   driver->stack);
	const struct record *record = ledger_record(driver->daemon->ledger, driver->stack);
	const char *why = deferred ? deferred->obstacle : record ? record->suspended : NULL;

	if (why)
		return text_format("waiting for stack %s: %s", driver->stack, why);
	return text_format("waiting for stack %s", driver->stack);
}

static int step(struct driver *driver, struct error *err)
{
	enum stage stage = find_stage(driver);
	scoped(move) move = run_next(driver->run, stage);

	if (!text_equal(driver->pushed, run_head(driver->run))) {
		driver->busy = true;
		text_move(&driver->activity, text_format("pushing %s", driver->branch));
		return driver_push(driver, run_head(driver->run), driver->branch, on_branch_pushed,
				   err);
	}
	switch (move.kind) {
	case MOVE_WAIT:
		text_move(&driver->activity, describe_wait(driver));
		return 0;
	case MOVE_END:
		driver_conclude(driver, move.phase, move.reason);
		return 0;
	case MOVE_TURN:
		driver->busy = true;
		driver->fetch = 0;
		return start_turn(driver, move.persona, stage, err);
	default:
		return driver_land(driver, move.reason, err);
	}
}

void driver_pass(struct driver *driver)
{
	const struct daemon *daemon = driver->daemon;
	int64_t wait_ms = backoff_left_ms(&driver->backoff);
	scoped(error) err = { 0 };

	/* While the ledger is dirty, what the next step would act on is not durable. */
	if (driver->busy || driver->run->phase != RUN_RUNNING ||
	    !tracker_desired(daemon->tracker) || ledger_is_dirty(daemon->ledger))
		return;
	if (wait_ms > 0)
		alarm_set(&driver->retry, wait_ms);
	else if (step(driver, &err) < 0)
		driver_finish(driver, &err);
}

const char *driver_activity(const struct driver *driver)
{
	return driver->activity;
}

static void on_retry(void *context)
{
	loop_wake(((struct daemon *)context)->loop);
}

struct driver *driver_new(struct daemon *daemon, struct run *run)
{
	struct driver *driver = xalloc(sizeof(*driver));

	*driver = (struct driver){ daemon, run, run_stack(run), run_branch(run) };
	alarm_init(&driver->retry, loop_events(daemon->loop), on_retry, daemon);
	return driver;
}

void driver_free(struct driver *driver)
{
	if (!driver)
		return;
	subprocess_free(driver->child);
	worker_free(driver->turn);
	driver_end(driver, RESULT_INTERRUPTED, "the reconciler was stopped");
	alarm_release(&driver->retry);
	free(driver->stack);
	free(driver->branch);
	free(driver->activity);
	free(driver->pushed);
	free(driver->unpushed);
	free(driver->handover);
	free(driver);
}
