#include "node/apply/service_action.h"

#include "base/failpoint.h"
#include "base/file.h"
#include "base/text.h"
#include "node/apply/on_clone.h"
#include "node/prepare/stack_setup.h"
#include "node/sandbox/directory.h"
#include "node/steps/routing.h"
#include "node/steps/step_once.h"
#include "node/steps/steps.h"

static void plan_steps(const struct work *work, const struct service *service, struct steps *steps)
{
	const struct order *order = work->order;
	enum step_kind kind = service_keeps_running(service) ? STEP_SERVE : STEP_RUN_NOW;

	for (unsigned replica = 1; replica <= service->replicas; replica++)
		if (order->replica == 0 || order->replica == replica)
			steps_add(steps, work->record, service, replica, kind)->again =
				order->verb == VERB_RESTART;
}

/* A stack that is not running, or that an earlier Paddock has started, has no routes. */
static int update_route(struct work *work, const struct service *service, struct error *err)
{
	owned(char) traffic = sandbox_traffic(work->host, work->record->name);
	scoped(steps) none = { 0 };

	return file_exists(traffic) ? routing_begin(work, &none, service, err) : 0;
}

static int stop(struct work *work, const struct service *service, struct steps *steps,
		struct error *err)
{
	scoped(strings) units = { 0 };

	/* An `init` that hangs is ended too, unless other replicas still wait for it. */
	if (service->init.argv.count > 0 && steps->count == service->replicas)
		steps_add(steps, work->record, service, 0, STEP_ONCE);
	list_each (step, steps) {
		if ((step->workload.init || service->type == SERVICE_JOB) &&
		    step_record_result(work, &step->workload, err) < 0)
			return -1;
		if (step->workload.timer)
			strings_add(&units, step->workload.timer);
		strings_add(&units, step->workload.unit);
		if (workload_overlaps(&step->workload)) {
			workload_use_slot(&step->workload, SLOT_B);
			strings_add(&units, step->workload.unit);
		}
	}
	if (units_stop(work->host, &units, err) < 0 || update_route(work, service, err) < 0)
		return -1;
	failpoint("service.stopped");
	return 0;
}

static int run_steps(struct work *work, const struct service *service, struct steps *steps,
		     struct error *err)
{
	scoped(strings) serving = { 0 };

	if (routing_plan(work, steps, &serving, err) < 0 ||
	    routing_begin(work, steps, service, err) < 0)
		return -1;
	if (steps_run(work, steps, err) == 0 &&
	    (!service_overlaps(service) || routing_switch(work, steps, err) == 0))
		return 0;
	routing_abandon(work, steps);
	return -1;
}

/*
 * A converge skips a stopped service, so its `init` may not have run yet, or its timer not be set.
 */
static int start(struct work *work, const struct service *service, struct steps *steps,
		 struct error *err)
{
	scoped(steps) first = { 0 };
	bool cloning = false;

	if (on_clone_is_pending(work, &cloning, err) < 0)
		return -1;
	if (cloning && !on_clone_lets_run(work->record->release->spec, service))
		return error_set(err, FAULT_INPUT,
				 "service '%s' cannot start until 'on_clone' has succeeded",
				 service->name);
	if (service->init.argv.count > 0)
		steps_add(&first, work->record, service, 0, STEP_ONCE);
	if (service->type == SERVICE_CRON)
		steps_add(&first, work->record, service, 1, STEP_SCHEDULE);
	if (stack_setup_make(work, err) < 0 || steps_run(work, &first, err) < 0)
		return -1;
	return run_steps(work, service, steps, err);
}

int service_action(struct work *work, struct error *err)
{
	const struct order *order = work->order;
	const struct service *service = stack_service(work->record->release->spec, order->service);
	owned(char) name = order->replica ? text_format("%s/%u", order->service, order->replica) :
					    text_copy(order->service);
	scoped(steps) steps = { 0 };
	bool stopping = order->verb == VERB_STOP;

	if (!service || order->replica > service->replicas)
		return error_set(err, FAULT_MISSING, "stack '%s' has no service '%s'",
				 work->record->name, name);
	plan_steps(work, service, &steps);
	if ((stopping ? stop(work, service, &steps, err) : start(work, service, &steps, err)) < 0)
		return -1;

	const char *state = stopping ? "stopped" : service_keeps_running(service) ? "ready" : "ran";

	work->outcome->summary = text_format("Service '%s' %s in %lld ms.", name, state,
					     work_elapsed_ms(work));
	return 0;
}
