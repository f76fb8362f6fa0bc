#include "node/steps/steps.h"

#include "base/clock.h"
#include "base/text.h"
#include "node/steps/step_once.h"
#include "node/steps/step_rollback.h"
#include "node/steps/step_run_now.h"
#include "node/steps/step_schedule.h"
#include "node/steps/step_serve.h"
#include "node/systemd/unit_name.h"

/*
 * No event says that a port has opened, so steps are polled. The pause grows with the time waited.
 */
enum { PAUSE_MIN_MS = 2, PAUSE_MAX_MS = 100, PAUSE_SHARE = 16 };
enum { SLOW_MS = 500 };

struct step *steps_add(struct steps *steps, const struct record *record,
		       const struct service *service, unsigned replica, enum step_kind kind)
{
	struct step *step = list_add(steps);

	workload_init(&step->workload, record, service, replica);
	step->kind = kind;
	step->only_once = step->workload.init;
	return step;
}

void steps_release(struct steps *steps)
{
	list_each (step, steps)
		step_release(step);
	free(steps->items);
	dependencies_release(&steps->dependencies);
	*steps = (struct steps){ 0 };
}

static bool must_wait(const struct step *step, const struct steps *steps)
{
	const struct service *service = step->workload.service;

	list_each (other, steps) {
		bool own_init = other->workload.service == service && other->workload.init;

		if (other != step && !other->done &&
		    (step->last || own_init ||
		     strings_contain(&service->after, other->workload.service->name)))
			return true;
	}
	return false;
}

/* Lists the units that the unfinished steps look at. */
static int list_units(struct work *work, const struct steps *steps, struct units *units,
		      struct error *err)
{
	scoped(strings) names = { 0 };

	list_each (step, steps) {
		const struct workload *workload = &step->workload;

		if (step->done)
			continue;
		strings_add(&names, workload->unit);
		if (workload->init)
			unit_names_of_service(work->record->name, workload->service, &names);
		else if (workload->timer)
			strings_add(&names, workload->timer);
	}
	return units_list_named(work->host, &names, units, err);
}

/* The workloads that still run in a version which their steps will replace. */
struct outdated {
	const struct workload **items;
	size_t count;
};

static void outdated_release(struct outdated *outdated)
{
	free(outdated->items);
}

static bool is_after(const struct steps *steps, const struct workload *later,
		     const struct workload *earlier)
{
	return dependencies_is_after(&steps->dependencies, later->service->name,
				     earlier->service->name);
}

/* True if the workload's service is to be stopped, and one that comes after it must stop first. */
static bool must_stop_later(const struct steps *steps, const struct outdated *outdated,
			    const struct workload *workload)
{
	bool stops = false, needed = false;

	list_each (other, outdated) {
		stops = stops || (*other)->service == workload->service;
		needed = needed || is_after(steps, *other, workload);
	}
	return stops && needed;
}

/* Stops the outdated services that come after the workload's, the last of them first. */
static int stop_dependents(struct work *work, const struct steps *steps,
			   const struct outdated *outdated, const struct workload *workload,
			   const struct units *units, struct error *err)
{
	list_each (other, outdated) {
		bool clear = false;

		if (is_after(steps, *other, workload) &&
		    !must_stop_later(steps, outdated, *other) &&
		    step_clear(work, units_find(units, (*other)->unit), &clear, err) < 0)
			return -1;
	}
	return 0;
}

static int advance(struct work *work, struct step *step, const struct units *units,
		   struct error *err)
{
	switch (step->kind) {
	case STEP_SERVE:
		return step_serve(work, step, units, err);
	case STEP_ONCE:
		return step_once(work, step, units, err);
	case STEP_RUN_NOW:
		return step_run_now(work, step, units, err);
	case STEP_SCHEDULE:
		return step_schedule(work, step, units, err);
	case STEP_JOB_IN_ROLLBACK:
		return step_job_in_rollback(work, step, units, err);
	case STEP_SKIP_JOB:
		return step_skip_job(work, step, units, err);
	}
	abort();
}

/*
 * Advances each step that need not wait for another, and adds the labels of those that are not
 * done.
 */
static int advance_all(struct work *work, struct steps *steps, const struct units *units,
		       struct strings *pending, bool *progressed, struct error *err)
{
	scoped(outdated) outdated = { 0 };

	list_each (step, steps)
		if (step_runs_outdated(step, units))
			*list_add(&outdated) = &step->workload;
	list_each (step, steps) {
		if (step->done || must_wait(step, steps))
			continue;
		if ((must_stop_later(steps, &outdated, &step->workload) ?
			     stop_dependents(work, steps, &outdated, &step->workload, units, err) :
			     advance(work, step, units, err)) < 0)
			return -1;
		if (step->done && step->candidate && steps->offer(work, steps, step, err) < 0)
			return -1;
		if (step->done)
			*progressed = true;
		else
			strings_add(pending,
				    step->waiting_for ? step->waiting_for : step->workload.label);
	}
	return 0;
}

int steps_run(struct work *work, struct steps *steps, struct error *err)
{
	owned(char) prefix = text_format("%s:", work->record->name);
	owned(char) shown = NULL;
	scoped(units) units = { 0 };
	int64_t began_ms = clock_monotonic_ms(), progressed_ms = began_ms, listed_ms = 0;

	for (;;) {
		scoped(strings) pending = { 0 };
		bool progressed = false, signalled = false;

		/* The units are also listed at intervals, in case a signal is missed. */
		if (work->units_changed || clock_left_ms(listed_ms + PAUSE_MAX_MS) == 0) {
			work->units_changed = false;
			listed_ms = clock_monotonic_ms();
			if (list_units(work, steps, &units, err) < 0)
				return -1;
		}
		if (advance_all(work, steps, &units, &pending, &progressed, err) < 0)
			return -1;
		if (progressed) {
			progressed_ms = clock_monotonic_ms();
			continue;
		}
		if (pending.count == 0)
			return 0;
		if (steps->deferred && clock_left_ms(began_ms + SLOW_MS) == 0) {
			if (take(steps->deferred)(work, err) < 0)
				return -1;
			work->units_changed = true;
			continue;
		}

		owned(char) labels = strings_join(&pending, ", ");
		owned(char) text = text_format("waiting for %s", labels);
		int64_t share_ms = (clock_monotonic_ms() - progressed_ms) / PAUSE_SHARE;
		int pause_ms = (int)MIN(PAUSE_MIN_MS + share_ms, PAUSE_MAX_MS);

		if (!text_equal(text, shown))
			work->progress(text);
		text_move(&shown, take(text));
		if (units_await(work->host, prefix, pause_ms, &signalled, err) < 0)
			return -1;
		work->units_changed = work->units_changed || signalled;
	}
}
