#include "workflow/driver.h"

#include <assert.h>

#include "base/log.h"
#include "base/text.h"
#include "loop/alarm.h"
#include "loop/backoff.h"
#include "workflow/line.h"
#include "workflow/merge_step.h"
#include "workflow/push_step.h"
#include "workflow/run_stacks.h"
#include "workflow/try_step.h"
#include "workflow/turn_step.h"

/* A run ends after this many failures in a row. With their back-off, that is about four minutes. */
enum { FAILURES_MAX = 9 };

enum driver_state {
	DRIVER_IDLE, /* or in the line, where the merge has its own state */
	DRIVER_PUSHING,
	DRIVER_IN_TURN,
};

struct driver {
	enum driver_state state;
	struct run_step step;
	struct merge_step merge;
	char *why_unchecked; /* once it has given up on starting a check; otherwise NULL */
	char *stop_reason;   /* of a stop that waits to know if the run has landed; or NULL */
	unsigned failures;   /* in a row */
	struct backoff backoff;
	struct alarm retry;
};

static void forget_failures(struct driver *driver)
{
	driver->failures = 0;
	driver->backoff = (struct backoff){ 0 };
}

/* A run that only lacks a check goes on, so that it is left for review as a pull request. */
static void give_up(struct driver *driver, bool was_starting_check, const struct error *failure)
{
	struct run_step *step = &driver->step;
	owned(char) reason = run_step_describe_failure(failure);

	if (was_starting_check) {
		text_set(&driver->why_unchecked, reason);
		forget_failures(driver);
	} else {
		run_step_end_run(step, step->run->landing ? RUN_REVIEW : RUN_STOPPED, reason);
	}
}

static void on_step_finished(const struct error *failure, void *context)
{
	struct driver *driver = context;
	bool was_starting_check = driver->merge.state == MERGE_STEP_STARTING_CHECK;

	driver->state = DRIVER_IDLE;
	merge_step_reset(&driver->merge);
	if (!failure) {
		forget_failures(driver);
		return;
	}
	log_warning("run %s: %s", driver->step.run->id, failure->text);
	text_move(&driver->step.activity, text_format("retrying: %s", failure->text));
	backoff_fail(&driver->backoff);
	if (++driver->failures == FAILURES_MAX || failure->kind == FAULT_DENIED)
		give_up(driver, was_starting_check, failure);
}

/* Why a run that is in the line may not land, for the caller to free; or NULL. */
static char *find_lost_stack(const struct run_step *step)
{
	const struct run *run = step->run;
	const struct run_check *check = run_open_check(run);

	if (!run->gave_up_stack &&
	    run_stacks_state(step->parts, run, step->stack) == RUN_STACK_GONE)
		return text_copy("its stack has expired, or was taken down");
	if (check && run_stacks_state(step->parts, run, check->stack) == RUN_STACK_GONE)
		return text_format("stack '%s' of its check has expired, or was taken down",
				   check->stack);
	return NULL;
}

/* The run may have landed just before a crash, so the merge has to find out before it stops. */
static bool may_have_landed(const struct run *run)
{
	const struct run_check *check = run_open_check(run);

	return check && check->result == CHECK_PASSED;
}

static int go_on_in_line(struct driver *driver, const char *review_reason, const char *stop_reason,
			 struct error *err)
{
	struct run_step *step = &driver->step;
	const struct run *ahead = line_ahead(step);
	owned(char) stop = stop_reason ? text_copy(stop_reason) : find_lost_stack(step);

	if (stop && !may_have_landed(step->run)) {
		driver_stop(driver, stop);
		return 0;
	}
	if (!stop)
		line_make_room(step);
	if (!ahead)
		return merge_step_advance(&driver->merge, review_reason, stop, err);
	text_move(&step->activity, text_format("waiting for run %s to land", ahead->id));
	return 0;
}

static int start_next_step(struct driver *driver, const char *stop_reason, struct error *err)
{
	struct run_step *step = &driver->step;
	/* A sign-off stands while the run is in the line, where it may give its stack up. */
	enum run_stack_state stack = step->run->landing ?
					     RUN_STACK_VERIFIED :
					     run_stacks_state(step->parts, step->run, step->stack);
	scoped(run_decision) next = run_next(step->run, stack);

	if (try_step_undo(step))
		return 0;
	if (push_step_is_due(step)) {
		driver->state = DRIVER_PUSHING;
		return push_step_start(step, err);
	}
	switch (next.kind) {
	case RUN_NEXT_WAIT:
		text_move(&step->activity, run_stacks_describe_wait(step->parts, step->stack));
		break;
	case RUN_NEXT_END:
		run_step_end_run(step, next.phase, next.reason);
		break;
	case RUN_NEXT_TURN:
		driver->state = DRIVER_IN_TURN;
		return turn_step_start(step, next.persona, stack == RUN_STACK_VERIFIED, err);
	case RUN_NEXT_MERGE:
	case RUN_NEXT_REVIEW:
		if (step->run->landing)
			return go_on_in_line(driver,
					     next.reason ? next.reason : driver->why_unchecked,
					     stop_reason, err);
		line_enter(step);
		break;
	}
	return 0;
}

bool driver_is_delivering(const struct driver *driver)
{
	return driver->merge.state == MERGE_STEP_DELIVERING;
}

/* Until a merge is being delivered, each pass decides anew whether the run is fit for it. */
static bool is_busy(const struct driver *driver)
{
	return driver->state != DRIVER_IDLE || driver_is_delivering(driver);
}

bool driver_stop(struct driver *driver, const char *reason)
{
	assert(!driver_is_delivering(driver));
	if (may_have_landed(driver->step.run)) {
		text_set(&driver->stop_reason, reason);
		return false;
	}
	merge_step_reset(&driver->merge);
	run_step_interrupt(&driver->step, "its run was stopped");
	driver->state = DRIVER_IDLE;
	run_step_end_run(&driver->step, RUN_STOPPED, reason);
	return true;
}

struct run_step *driver_turn(struct driver *driver)
{
	return driver->state == DRIVER_IN_TURN ? &driver->step : NULL;
}

void driver_pass(struct driver *driver, const char *stop_reason)
{
	const struct workflow_parts *parts = driver->step.parts;
	int64_t wait_ms = backoff_left_ms(&driver->backoff);
	scoped(error) err = { 0 };

	/* Until the main branch has been read, no stack can be requested or withdrawn. */
	if (!tracker_desired(parts->tracker))
		return;
	if (!stop_reason)
		stop_reason = driver->stop_reason;
	if (stop_reason && !driver_is_delivering(driver) && !may_have_landed(driver->step.run)) {
		driver_stop(driver, stop_reason);
		return;
	}
	/* While the ledger is dirty, what the next step would act on is not durable. */
	if (is_busy(driver) || ledger_is_dirty(parts->ledger))
		return;
	if (wait_ms > 0)
		alarm_set(&driver->retry, wait_ms);
	else if (start_next_step(driver, stop_reason, &err) < 0)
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
	driver->merge.step = driver->merge.check.step = &driver->step;
	/* A run that an earlier version has stored lists no requests. */
	if (run->requests.count == 0)
		run_stacks_add(parts, run, driver->step.stack, false);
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
	free(driver->why_unchecked);
	free(driver->stop_reason);
	free(driver);
}
