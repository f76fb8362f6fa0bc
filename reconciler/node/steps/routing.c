#include "node/steps/routing.h"

#include <inttypes.h>
#include <string.h>

#include "base/failpoint.h"
#include "base/file.h"
#include "base/text.h"
#include "node/sandbox/directory.h"
#include "node/services/instances.h"
#include "node/stopping/teardown.h"
#include "spec/stack/stop.h"
#include "supervision/route.h"
#include "supervision/traffic.h"

/* A connection waits for a stop and a start, and this much longer, as for a rollback. */
enum { HOLD_MARGIN_S = 50 };

static char *path_of(const struct work *work, const struct service *service)
{
	owned(char) traffic = sandbox_path(work->record->name, TRAFFIC_DIRECTORY);

	return route_path(traffic, service->name);
}

static struct route load(const struct work *work, const struct service *service)
{
	owned(char) path = path_of(work, service);
	struct route route = { 0 };

	route_read(path, &route);
	return route;
}

static int save(const struct work *work, const struct service *service, const struct route *route,
		struct error *err)
{
	owned(char) path = path_of(work, service);

	return route_write(path, route, err);
}

static bool is_instance_of(const struct step *step, const struct service *service)
{
	return step->kind == STEP_SERVE && step->workload.service == service;
}

/* Lists the units of the service's slots, and adds those of its route that overlap and run. */
static int list_serving(struct work *work, const struct service *service, struct units *units,
			struct strings *serving, struct error *err)
{
	scoped(route) route = load(work, service);
	scoped(strings) names = { 0 };

	unit_names_of_service(work->record->name, service, &names);
	list_each (name, &route.serving)
		strings_add_once(&names, *name);
	if (units_list_named(work->host, &names, units, err) < 0)
		return -1;
	list_each (name, &route.serving)
		if (unit_is_running(units_find(units, *name)) &&
		    workload_had_own_port(units_find(units, *name)))
			strings_add(serving, *name);
	return 0;
}

static void choose_slot(struct step *step, const struct units *units, const struct strings *serving)
{
	struct workload *workload = &step->workload;
	bool serves[2], is_current[2];

	for (enum slot slot = SLOT_A; slot <= SLOT_B; slot++) {
		workload_use_slot(workload, slot);

		const struct unit *unit = units_find(units, workload->unit);

		serves[slot] = strings_contain(serving, workload->unit);
		is_current[slot] = !step->again && unit_is_running(unit) &&
				   workload_is_current(workload, unit);
	}

	enum slot first = serves[SLOT_B] ? SLOT_B : SLOT_A,
		  other = serves[SLOT_B] ? SLOT_A : SLOT_B;
	bool takes_other = !is_current[first] && (serves[first] || is_current[other]);

	workload_use_slot(workload, takes_other ? other : first);
	step->candidate = !serves[workload->slot];
	step->replaces = step->candidate && serves[first];
}

int routing_plan(struct work *work, struct steps *steps, struct strings *serving, struct error *err)
{
	list_each (service, &work->record->release->spec->services) {
		scoped(units) units = { 0 };

		if (!service_overlaps(service))
			continue;
		if (list_serving(work, service, &units, serving, err) < 0)
			return -1;
		list_each (step, steps)
			if (is_instance_of(step, service))
				choose_slot(step, &units, serving);
	}
	return 0;
}

static bool is_candidate(const struct steps *steps, const char *unit)
{
	list_each (step, steps)
		if (step->candidate && text_equal(step->workload.unit, unit))
			return true;
	return false;
}

/*
 * The other services that run may be passing on requests from outside, so they must not reach a
 * candidate. Jobs, checks and the other candidates do.
 */
static int list_bystanders(struct work *work, const struct steps *steps, struct strings *groups,
			   struct error *err)
{
	owned(char) pattern = unit_name_pattern(work->record->name);
	scoped(units) units = { 0 };

	if (units_list(work->host, pattern, &units, err) < 0)
		return -1;
	list_each (unit, &units) {
		scoped(unit_name) name = { 0 };
		uint64_t group = 0;

		if (unit->state != UNIT_UP || !unit_name_parse(unit->name, &name) ||
		    name.role != ROLE_MAIN || is_candidate(steps, unit->name))
			continue;
		if (unit_group_id(work->host, unit->name, &group, err) < 0)
			return -1;
		if (group)
			strings_addf(groups, "%" PRIu64, group);
	}
	return 0;
}

static int offer(struct work *work, const struct steps *steps, const struct step *step,
		 struct error *err)
{
	scoped(route) route = load(work, step->workload.service);

	strings_add(&route.candidates, step->workload.unit);
	strings_release(&route.bystanders);
	if ((route.serving.count > 0 && list_bystanders(work, steps, &route.bystanders, err) < 0) ||
	    save(work, step->workload.service, &route, err) < 0)
		return -1;
	failpoint("switch.offered");
	return 0;
}

/* The release has never been ready as a whole, so only its own deploy may let clients reach it. */
static bool is_on_trial(const struct work *work)
{
	return work->order->kind != ACTION_ROLLBACK && !record_is_proven(work->record) &&
	       !record_is_rolling_back(work->record);
}

/* Nobody should wait for a service that has been stopped on request. */
static int64_t hold_time_s(const struct record *record, const struct service *service)
{
	for (unsigned replica = 1; replica <= service->replicas; replica++)
		if (!record_is_stopped(record, service->name, replica))
			return stop_timeout_s(service) + service->timeout_s + HOLD_MARGIN_S;
	return 0;
}

/* With nothing to replace and nothing to prove, an instance serves as soon as it is ready. */
static void serve_at_once(struct steps *steps, const struct service *service,
			  const struct units *units, struct route *route)
{
	list_each (step, steps) {
		/* What still runs in the slot may be left of a release that has failed. */
		if (!is_instance_of(step, service) ||
		    unit_is_running(units_find(units, step->workload.unit)))
			continue;
		step->candidate = false;
		strings_add(&route->serving, step->workload.unit);
	}
}

static int begin_route(struct work *work, struct steps *steps, const struct service *service,
		       struct error *err)
{
	scoped(route) route = { .hold_s = hold_time_s(work->record, service) };
	owned(char) only_unit = unit_name_of(work->record->name, service, 1, ROLE_MAIN);
	scoped(units) units = { 0 };

	if (!service_overlaps(service))
		strings_add(&route.serving, only_unit);
	else if (list_serving(work, service, &units, &route.serving, err) < 0)
		return -1;
	if (route.serving.count == 0 && !is_on_trial(work))
		serve_at_once(steps, service, &units, &route);
	return save(work, service, &route, err);
}

static int remove_unused_routes(const struct work *work, struct error *err)
{
	owned(char) traffic = sandbox_path(work->record->name, TRAFFIC_DIRECTORY);
	scoped(strings) files = { 0 };

	if (directory_search(traffic, TRAFFIC_ROUTE_SUFFIX, &files, err) < 0)
		return -1;
	list_each (file, &files) {
		owned(char) name = text_slice(*file, strcspn(*file, "."));
		owned(char) path = sandbox_traffic_path(work->record->name, *file);
		const struct service *service = stack_service(work->record->release->spec, name);

		if (!(service && service_is_forwarded(service)) && file_remove(path, err) < 0)
			return -1;
	}
	return 0;
}

int routing_begin(struct work *work, struct steps *steps, const struct service *only,
		  struct error *err)
{
	steps->offer = offer;
	list_each (service, &work->record->release->spec->services)
		if (service_is_forwarded(service) && (!only || service == only) &&
		    begin_route(work, steps, service, err) < 0)
			return -1;
	return only ? 0 : remove_unused_routes(work, err);
}

/* An instance stays if its replica is still wanted, and no step has another for it. */
static bool stays(const struct work *work, const struct steps *steps, const struct service *service,
		  const char *unit)
{
	scoped(unit_name) name = { 0 };

	if (!unit_name_parse(unit, &name) || name.replica > service->replicas ||
	    record_is_stopped(work->record, service->name, name.replica))
		return false;
	list_each (step, steps)
		if (is_instance_of(step, service) && step->workload.replica == name.replica)
			return text_equal(step->workload.unit, unit);
	return true;
}

static int switch_route(struct work *work, const struct steps *steps, const struct service *service,
			struct strings *retired, struct error *err)
{
	scoped(route) before = load(work, service);
	scoped(route) after = { .hold_s = before.hold_s };

	list_each (unit, &before.serving)
		strings_add(stays(work, steps, service, *unit) ? &after.serving : retired, *unit);
	list_each (step, steps)
		if (is_instance_of(step, service) && step->candidate)
			strings_add(&after.serving, step->workload.unit);
	if (strings_equal(&before.serving, &after.serving))
		return 0;
	if (save(work, service, &after, err) < 0)
		return -1;
	failpoint("switch.routed");
	return 0;
}

/* A candidate may have been ready long ago, if other services or the checks were slow. */
static int check_candidates(struct work *work, const struct steps *steps, struct error *err)
{
	list_each (step, steps)
		if (step->replaces && !instances_is_ready(work->record->name, step->workload.unit))
			return work_blame(work, step->workload.label, err,
					  "service '%s' stopped working before the switch-over",
					  step->workload.label);
	return 0;
}

int routing_switch(struct work *work, const struct steps *steps, struct error *err)
{
	scoped(strings) retired = { 0 };

	if (is_on_trial(work) && order_traits(work->order)->skips_checks) {
		routing_abandon(work, steps);
		return 0;
	}
	if (check_candidates(work, steps, err) < 0)
		return -1;
	list_each (service, &work->record->release->spec->services)
		if (service_overlaps(service) &&
		    switch_route(work, steps, service, &retired, err) < 0)
			return -1;
	if (retired.count == 0)
		return 0;
	work->progress("draining the old instances");
	if (teardown_units(work->host, work->record->name, &retired, err) < 0)
		return -1;
	failpoint("switch.retired");
	return 0;
}

/*
 * Where nothing else serves and no rollback follows, a candidate is left to run, so that its
 * failure can be looked into. Connections then stop waiting for it.
 */
static void abandon_route(struct work *work, const struct steps *steps,
			  const struct service *service)
{
	scoped(route) route = load(work, service);
	scoped(strings) candidates = { 0 };
	scoped(error) ignored = { 0 };
	bool is_down = false;

	list_each (step, steps) {
		if (!is_instance_of(step, service))
			continue;
		if (step->candidate && !strings_contain(&route.serving, step->workload.unit))
			strings_add(&candidates, step->workload.unit);
		is_down = is_down || !step->done || step->candidate;
	}
	if (candidates.count > 0 && (route.serving.count > 0 || work->record->fallback)) {
		strings_release(&route.candidates);
		save(work, service, &route, &ignored);
		teardown_units(work->host, work->record->name, &candidates, &ignored);
	} else if (is_down && !work->record->fallback) {
		route.hold_s = 0;
		save(work, service, &route, &ignored);
	}
}

void routing_abandon(struct work *work, const struct steps *steps)
{
	list_each (service, &work->record->release->spec->services)
		if (service_is_forwarded(service))
			abandon_route(work, steps, service);
}
