#include "node/apply/converge.h"

#include "base/failpoint.h"
#include "base/text.h"
#include "model/layout.h"
#include "node/apply/on_clone.h"
#include "node/apply/prune.h"
#include "node/apply/save_data.h"
#include "node/apply/verify.h"
#include "node/prepare/build.h"
#include "node/prepare/images.h"
#include "node/prepare/ports.h"
#include "node/prepare/sleep_marks.h"
#include "node/prepare/stack_data.h"
#include "node/prepare/stack_setup.h"
#include "node/sandbox/sandbox.h"
#include "node/steps/routing.h"
#include "node/steps/step_once.h"
#include "node/steps/steps.h"
#include "node/steps/unwanted.h"
#include "node/stopping/stop_order.h"
#include "node/storage/builds.h"
#include "node/systemd/unit_name.h"
#include "supervision/activity.h"

static enum step_kind step_for(const struct work *work, const struct service *service)
{
	if (service->type == SERVICE_CRON)
		return STEP_SCHEDULE;
	if (service->type == SERVICE_JOB)
		return work->order->kind == ACTION_ROLLBACK ? STEP_JOB_IN_ROLLBACK : STEP_ONCE;
	return STEP_SERVE;
}

/*
 * True if the replica is stopped on request. A job ignores a stop from when it was another type of
 * service.
 */
static bool is_stopped_on_request(const struct record *record, const struct service *service,
				  unsigned replica)
{
	return service->type != SERVICE_JOB && record_is_stopped(record, service->name, replica);
}

static void plan_service(const struct work *work, const struct service *service,
			 struct steps *steps)
{
	const struct record *record = work->record;
	size_t before = steps->count;

	for (unsigned replica = 1; replica <= service->replicas; replica++)
		if (!is_stopped_on_request(record, service, replica))
			steps_add(steps, record, service, replica, step_for(work, service))->again =
				work->order->kind == ACTION_RESTART;
	if (steps->count > before && service->init.argv.count > 0)
		steps_add(steps, record, service, 0, STEP_ONCE);
}

/*
 * Records the release's stop order. `earlier` adds the dependencies of services that are not
 * replaced yet.
 */
static int record_stop_order(struct work *work, const struct dependencies *earlier,
			     struct error *err)
{
	const struct stack *spec = work->record->release->spec;
	scoped(dependencies) dependencies = { 0 };

	dependencies_add_spec(&dependencies, spec);
	if (earlier)
		dependencies_add_all(&dependencies, earlier);
	return stop_order_write(work->host, work->record->name, spec, &dependencies, err);
}

/* Lets systemd learn of all new units at once. */
static int reserve_units(const char *stack, const struct steps *steps, struct error *err)
{
	owned(char) holder = holder_unit(stack, HOLDER_STACK);
	scoped(strings) units = { 0 };

	strings_add(&units, holder);
	list_each (step, steps)
		if (step->kind == STEP_SERVE)
			strings_add(&units, step->workload.unit);
	return definitions_reserve(&units, err);
}

/*
 * Does all that comes before the steps are taken. What is no longer wanted stops first, while
 * the names, secrets and egress that it was started with are still there.
 */
static int prepare(struct work *work, struct steps *steps, struct error *err)
{
	if (stop_order_read(work->host, work->record->name, &steps->dependencies, err) < 0)
		return -1;
	dependencies_add_spec(&steps->dependencies, work->record->release->spec);
	if (unwanted_remove(work, steps, err) < 0 ||
	    reserve_units(work->record->name, steps, err) < 0 || stack_setup_make(work, err) < 0)
		return -1;
	return record_stop_order(work, &steps->dependencies, err);
}

static int run_on_clone(struct work *work, struct error *err)
{
	const struct stack *spec = work->record->release->spec;
	const struct service job = on_clone_job(work->record);
	scoped(steps) steps = { 0 };

	list_each (service, &spec->services)
		if (on_clone_lets_run(spec, service))
			plan_service(work, service, &steps);

	struct step *step = steps_add(&steps, work->record, &job, 1, STEP_ONCE);

	step->only_once = step->last = true;
	return prepare(work, &steps, err) < 0 ? -1 : steps_run(work, &steps, err);
}

static size_t count_services(const struct steps *steps)
{
	const struct service *last = NULL;
	size_t count = 0;

	list_each (step, steps) {
		count += step->workload.service != last;
		last = step->workload.service;
	}
	return count;
}

static bool any_stopped_on_request(const struct record *record)
{
	list_each (service, &record->release->spec->services)
		for (unsigned replica = 1; replica <= service->replicas; replica++)
			if (is_stopped_on_request(record, service, replica))
				return true;
	return false;
}

/*
 * Runs the `verify` checks, unless a service is stopped on request. `verdict` gets a clause for the
 * summary, or stays NULL.
 */
static int run_checks(struct work *work, char **verdict, struct error *err)
{
	scoped(error) failure = { 0 };
	/* A rollback has nothing to fall back on, so a failed check is only reported. */
	bool must_pass = work->order->kind != ACTION_ROLLBACK;

	if (work->record->release->spec->verify.count == 0)
		return 0;
	if (any_stopped_on_request(work->record)) {
		*verdict = text_copy("verify skipped, as a service is stopped on request");
	} else if (verify_run(work, must_pass ? err : &failure) == 0) {
		*verdict = verify_summary(work);
	} else if (must_pass) {
		return -1;
	} else {
		*verdict = text_one_line(failure.text);
		text_set(&work->outcome->culprit, NULL);
	}
	return 0;
}

/* Only after the checks do the services that overlap switch to their new instances. */
static int finish(struct work *work, const struct steps *steps, struct error *err)
{
	long long ready_ms = work_elapsed_ms(work);
	size_t services = count_services(steps);
	bool skips_checks = order_traits(work->order)->skips_checks;
	owned(char) built = text_format(", after %zu build%s", work->builds, plural(work->builds));
	owned(char) verdict = NULL;

	if ((!skips_checks && run_checks(work, &verdict, err) < 0) ||
	    routing_switch(work, steps, err) < 0 ||
	    (!skips_checks && prune_old_files(work, err) < 0))
		return -1;
	work->outcome->summary = text_format("%zu service%s ready in %lld ms%s%s%s.", services,
					     plural(services), ready_ms, work->builds ? built : "",
					     verdict ? "; " : "", verdict ? verdict : "");
	return 0;
}

/*
 * A new stack starts its services before it opens its ports, since nobody can use those earlier. A
 * stack that has been ready opens them first, so that a port in use fails the action before
 * anything restarts.
 */
static int run_steps_and_open_ports(struct work *work, struct steps *steps, struct error *err)
{
	scoped(error) ignored = { 0 };

	if (record_is_proven(work->record) || work->record->fallback)
		return ports_open(work, err) < 0 ? -1 : steps_run(work, steps, err);
	steps->deferred = ports_open;

	bool succeeded = steps_run(work, steps, err) == 0;

	if (steps->deferred && ports_open(work, succeeded ? err : &ignored) < 0)
		return -1;
	return succeeded ? 0 : -1;
}

/* These actions leave a stack asleep, and set up all but its services. Any other wakes it. */
static bool stays_asleep(const struct work *work)
{
	enum action_kind kind = work->order->kind;

	return (kind == ACTION_REPAIR || kind == ACTION_ROTATE || kind == ACTION_REFRESH) &&
	       work->record->release->spec->sleep_s && sleep_marks_exist(work);
}

/* The time until the stack falls asleep counts from here. */
static void finish_waking(const struct work *work)
{
	owned(char) traffic = sandbox_traffic(work->host, work->record->name);

	activity_touch(traffic);
	sleep_marks_remove(work);
}

static int bring_up(struct work *work, struct steps *steps, struct error *err)
{
	bool cloning = false;

	/* What runs may hold the only copy of missing data, so this comes before any stop. */
	if (stack_setup_check(work, err) < 0)
		return -1;
	/* Ports are closed before any slow step, since another stack may be waiting for one. */
	if (on_clone_is_pending(work, &cloning, err) < 0 || ports_close(work, cloning, err) < 0 ||
	    (cloning && run_on_clone(work, err) < 0))
		return -1;

	bool asleep = stays_asleep(work);

	list_each (service, &work->record->release->spec->services)
		if (!asleep || !service_keeps_running(service))
			plan_service(work, service, steps);
	if (ports_reserve(work->record, err) < 0 || prepare(work, steps, err) < 0 ||
	    (asleep && sleep_marks_begin(work, err) < 0) ||
	    routing_begin(work, steps, NULL, err) < 0 || ports_open_internal(work, err) < 0 ||
	    run_steps_and_open_ports(work, steps, err) < 0 ||
	    holder_await(work->host, work->record->name, HOLDER_STACK, err) < 0 ||
	    record_stop_order(work, NULL, err) < 0)
		return -1;
	return images_mount_rest(work, err);
}

/* The stack is asleep, or the host went down during an update's build. */
static bool needs_previous(const struct work *work)
{
	const struct record *record = work->record;

	if (!record->fallback || work->order->kind != ACTION_UPDATE)
		return false;
	return sleep_marks_exist(work) || (!builds_have_all(work->order->data_dir, record) &&
					   !sandbox_is_prepared(work->host, record));
}

/*
 * Brings the previous release back, to serve during the update. If that fails, the update goes on,
 * since it may fix the cause.
 */
static void restore_previous(const struct work *work)
{
	struct record record = *work->record;
	struct order order = *work->order;
	struct work earlier = *work;
	scoped(outcome) outcome = { 0 };
	scoped(error) ignored = { 0 };
	scoped(steps) steps = { 0 };

	record.release = record.fallback;
	order.kind = ACTION_ROLLBACK;
	earlier.record = order.record = &record;
	earlier.order = &order;
	earlier.outcome = &outcome;
	earlier.notices = (struct strings){ 0 };
	if (bring_up(&earlier, &steps, &ignored) == 0 &&
	    routing_switch(&earlier, &steps, &ignored) == 0)
		finish_waking(&earlier);
	strings_release(&earlier.notices);
}

/* The move into a new sandbox stops everything, and a job that it cut short would be half done. */
static int await_outdated_runs(struct work *work, struct error *err)
{
	const struct record *record = work->record;

	if (!sandbox_is_outdated(work->host, record->name) ||
	    !sandbox_is_prepared(work->host, record))
		return 0;
	work->progress("waiting for jobs to end");
	return step_await_runs(work, err);
}

static int build_and_bring_up(struct work *work, struct steps *steps, struct error *err)
{
	/* Until the builds have passed, the version that runs is left as it is. */
	if (needs_previous(work))
		restore_previous(work);
	if (build_all(work, err) < 0 || await_outdated_runs(work, err) < 0 ||
	    save_before_update(work, err) < 0 || bring_up(work, steps, err) < 0)
		return -1;
	failpoint("converge.services-ready");
	return finish(work, steps, err);
}

int converge(struct work *work, struct error *err)
{
	scoped(steps) steps = { 0 };
	int result = build_and_bring_up(work, &steps, err);

	if (result < 0) {
		holder_blame(work->host, work->record->name, HOLDER_STACK, err);
		stack_data_blame_missing(work, err);
		routing_abandon(work, &steps);
	}
	if (!stays_asleep(work))
		finish_waking(work);
	save_report_before_update(work, result < 0 ? err : NULL);
	return result;
}
