#include "workflow/driver.h"

#include "base/log.h"
#include "base/text.h"
#include "loop/alarm.h"
#include "loop/backoff.h"
#include "workflow/merge_step.h"
#include "workflow/next.h"
#include "workflow/push_step.h"
#include "workflow/turn_step.h"

/* A run ends after this many failures in a row. With their back-off, that is about four minutes. */
enum { FAILURES_MAX = 9 };

enum driver_state {
	DRIVER_IDLE,
	DRIVER_PUSHING,
	DRIVER_IN_TURN,
	DRIVER_MERGING, /* the run has been signed off */
};

struct driver {
	enum driver_state state;
	struct run_step step;
	struct merge_step merge;
	unsigned failures; /* in a row */
	struct backoff backoff;
	struct alarm retry;
};

static void on_step_finished(const struct error *failure, void *context)
{
	struct driver *driver = context;
	bool signed_off = driver->state == DRIVER_MERGING;

	driver->state = DRIVER_IDLE;
	merge_step_reset(&driver->merge);
	if (!failure) {
		driver->failures = 0;
		driver->backoff = (struct backoff){ 0 };
		return;
	}
	log_warning("run %s: %s", driver->step.run->id, failure->text);
	text_move(&driver->step.activity, text_format("retrying: %s", failure->text));
	backoff_fail(&driver->backoff);
	if (++driver->failures == FAILURES_MAX || failure->kind == FAULT_DENIED) {
		owned(char) reason = run_step_describe_failure(failure);

		run_step_end_run(&driver->step, signed_off ? RUN_REVIEW : RUN_STOPPED, reason);
	}
}

static enum run_stack_state find_stack_state(const struct run_step *step)
{
	const struct workflow_parts *parts = step->parts;
	const struct record *record = ledger_record(parts->ledger, step->stack);
	const struct release *wanted = map_get(&tracker_desired(parts->tracker)->releases,
					       step->stack);

	if (!map_get(ledger_requests(parts->ledger), step->stack) ||
	    (record && (record->state == RECORD_EXPIRED || record->state == RECORD_EXPIRING)))
		return RUN_STACK_GONE;
	if (!record || !record_is_live(record) || record->suspended ||
	    !scheduler_is_settled(parts->scheduler, step->stack))
		return RUN_STACK_BUSY;
	if (record->state != RECORD_READY || !release_equal(record->release, wanted))
		return RUN_STACK_FAILING;
	list_each (check, &record->release->spec->verify)
		if (!text_equal(pairs_get(&record->checks, check->name), "ok"))
			return RUN_STACK_FAILING;
	return RUN_STACK_VERIFIED;
}

static char *describe_wait(const struct run_step *step)
{
	const struct action *deferred = scheduler_deferred(step->parts->scheduler, step->stack);
	const struct record *record = ledger_record(step->parts->ledger, step->stack);
	const char *why = deferred ? deferred->obstacle : record ? record->suspended : NULL;

	if (why)
		return text_format("waiting for stack %s: %s", step->stack, why);
	return text_format("waiting for stack %s", step->stack);
}

static int start_next_step(struct driver *driver, struct error *err)
{
	struct run_step *step = &driver->step;
	enum run_stack_state stack = find_stack_state(step);
	scoped(run_decision) next = run_next(step->run, stack);

	if (push_step_is_due(step)) {
		driver->state = DRIVER_PUSHING;
		return push_step_start(step, err);
	}
	switch (next.kind) {
	case RUN_NEXT_WAIT:
		text_move(&step->activity, describe_wait(step));
		break;
	case RUN_NEXT_END:
		merge_step_reset(&driver->merge);
		run_step_end_run(step, next.phase, next.reason);
		break;
	case RUN_NEXT_TURN:
		merge_step_reset(&driver->merge);
		driver->state = DRIVER_IN_TURN;
		return turn_step_start(step, next.persona, stack == RUN_STACK_VERIFIED, err);
	case RUN_NEXT_MERGE:
	case RUN_NEXT_REVIEW:
		driver->state = DRIVER_MERGING;
		return merge_step_advance(&driver->merge, next.reason, err);
	}
	return 0;
}

/* Until a merge is being delivered, each pass decides anew whether the run is fit for it. */
static bool is_busy(const struct driver *driver)
{
	if (driver->state == DRIVER_MERGING)
		return driver->merge.state == MERGE_STEP_DELIVERING;
	return driver->state != DRIVER_IDLE;
}

void driver_pass(struct driver *driver)
{
	const struct workflow_parts *parts = driver->step.parts;
	int64_t wait_ms = backoff_left_ms(&driver->backoff);
	scoped(error) err = { 0 };

	/* While the ledger is dirty, what the next step would act on is not durable. */
	if (is_busy(driver) || driver->step.run->phase != RUN_RUNNING ||
	    !tracker_desired(parts->tracker) || ledger_is_dirty(parts->ledger))
		return;
	if (wait_ms > 0)
		alarm_set(&driver->retry, wait_ms);
	else if (start_next_step(driver, &err) < 0)
		run_step_finish(&driver->step, &err);
}

const char *driver_activity(const struct driver *driver)
{
	return driver->step.activity;
}

static void on_retry(void *context)
{
	loop_wake(context);
}

struct driver *driver_new(const struct workflow_parts *parts, struct run *run)
{
	struct driver *driver = xalloc(sizeof(*driver));

	driver->step = (struct run_step){
		.parts = parts,
		.run = run,
		.stack = run_stack(run),
		.branch = run_branch(run),
		.log = { parts->ledger, run },
		.finished = on_step_finished,
		.context = driver,
	};
	driver->merge.step = &driver->step;
	alarm_init(&driver->retry, loop_events(parts->loop), on_retry, parts->loop);
	return driver;
}

void driver_free(struct driver *driver)
{
	if (!driver)
		return;
	merge_step_reset(&driver->merge);
	run_step_release(&driver->step);
	alarm_release(&driver->retry);
	free(driver);
}
