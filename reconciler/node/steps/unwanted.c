#include "node/steps/unwanted.h"

#include "base/failpoint.h"
#include "base/text.h"
#include "node/caps/freezer.h"
#include "node/prepare/ports.h"
#include "node/steps/routing.h"
#include "node/stopping/teardown.h"

/* Takes out of `names` the units that stay. An outdated service serves until its turn comes. */
static void keep_wanted(const struct steps *steps, const struct units *units, struct strings *names)
{
	list_each (step, steps) {
		const struct workload *workload = &step->workload;

		/*
		 * A service whose port has changed stops now, since another service may need the
		 * old port.
		 */
		if (step->kind != STEP_SERVE ||
		    !workload_has_moved(workload, units_find(units, workload->unit)))
			strings_remove(names, workload->unit);
		if (workload->timer)
			strings_remove(names, workload->timer);
	}
}

/*
 * Adds the outdated services that come after one that is about to stop, since those must stop
 * first.
 */
static void add_dependents(const struct steps *steps, const struct units *units,
			   struct strings *names)
{
	scoped(strings) stopping = { 0 };

	list_each (unit, units) {
		scoped(unit_name) name = { 0 };

		if (unit_is_running(unit) && strings_contain(names, unit->name) &&
		    unit_name_parse(unit->name, &name) && name.role == ROLE_MAIN)
			strings_add(&stopping, name.service);
	}
	list_each (step, steps) {
		const struct workload *workload = &step->workload;
		bool needs_one = false;

		list_each (earlier, &stopping)
			needs_one = needs_one ||
				    dependencies_is_after(&steps->dependencies,
							  workload->service->name, *earlier);
		if (needs_one && step_runs_outdated(step, units) &&
		    !strings_contain(names, workload->unit))
			strings_add(names, workload->unit);
	}
}

/* stack_setup.h looks after the holder and the egress proxy, and ports.h after the forwarders. */
static bool is_managed_elsewhere(const char *unit)
{
	return unit_name_is_kind(unit, KIND_SANDBOX) || ports_have_unit(unit) ||
	       unit_name_is_kind(unit, KIND_EGRESS);
}

int unwanted_remove(struct work *work, struct steps *steps, struct error *err)
{
	const char *stack = work->record->name;
	scoped(strings) present = { 0 };
	scoped(strings) serving = { 0 };
	scoped(strings) unwanted = { 0 };
	scoped(units) units = { 0 };

	if (tasks_end_abandoned(work->host, work->record, err) < 0 ||
	    routing_plan(work, steps, &serving, err) < 0 ||
	    teardown_list(work->host, stack, &present, &units, err) < 0)
		return -1;
	list_each (name, &present)
		if (!is_managed_elsewhere(*name) && !strings_contain(&serving, *name))
			strings_add(&unwanted, *name);
	keep_wanted(steps, &units, &unwanted);
	if (unwanted.count == 0)
		return 0;
	add_dependents(steps, &units, &unwanted);
	work->progress("stopping what is no longer wanted");
	/*
	 * If a snapshot was killed, it may have left processes frozen, which then could not stop.
	 */
	if (freezer_thaw(work->host, stack, err) < 0 ||
	    teardown_units(work->host, stack, &unwanted, err) < 0)
		return -1;
	failpoint("converge.units-removed");
	return 0;
}
