#include "plan/drift.h"

#include "base/text.h"
#include "plan/closed_entries.h"

static bool is_down(const struct observed *observed, const struct record *record,
		    const struct service *service, unsigned replica, enum instance_role role)
{
	const struct instance *instance = observed_instance(observed, record->name, service->name,
							    replica, role);

	if (instance && instance->state == INSTANCE_DONE)
		return service->restart != RESTART_ON_FAILURE;
	/* One that is stopping is judged once it has: it may be restarting. */
	return !instance || instance->state == INSTANCE_STOPPED ||
	       instance->state == INSTANCE_FAILED;
}

/* An instance that an earlier Paddock has started listens on the service's port itself. */
static bool has_own_port(const struct observed *observed, const struct record *record,
			 const struct service *service, unsigned replica)
{
	const struct instance *instance = observed_instance(observed, record->name, service->name,
							    replica, ROLE_MAIN);

	return instance && instance->port && instance->port != service->port;
}

static bool drift_in_replica(const struct record *record, const struct service *service,
			     unsigned replica, const struct observed *observed)
{
	if (service->type == SERVICE_CRON)
		return is_down(observed, record, service, replica, ROLE_TIMER);
	if (closed_entries_of_service(record, service, observed))
		return true;
	if (observed_activity(observed, record->name).asleep)
		return false;
	return is_down(observed, record, service, replica, ROLE_MAIN) ||
	       (service_overlaps(service) && has_own_port(observed, record, service, replica) &&
		is_down(observed, record, service, 1, ROLE_INTERNAL));
}

bool drift_in_service(const struct record *record, const struct service *service,
		      const struct observed *observed)
{
	if (!observed || !observed_is_current(observed, record->name) ||
	    service->type == SERVICE_JOB)
		return false;
	for (unsigned replica = 1; replica <= service->replicas; replica++)
		if (!record_is_stopped(record, service->name, replica) &&
		    drift_in_replica(record, service, replica, observed))
			return true;
	return false;
}

/* While nothing is known, nothing is taken to be wrong. */
static enum sandbox_state sandbox_of(const struct record *record, const struct observed *observed)
{
	if (!observed || !observed_is_current(observed, record->name))
		return SANDBOX_RUNNING;

	const struct observed_stack *seen = map_get(&observed->stacks, record->name);

	return seen ? seen->sandbox : SANDBOX_ABSENT;
}

bool drift_has_outdated_sandbox(const struct record *record, const struct observed *observed)
{
	return sandbox_of(record, observed) == SANDBOX_OUTDATED;
}

char *drift_describe(const struct record *record, const struct observed *observed)
{
	scoped(strings) names = { 0 };

	list_each (service, &record->release->spec->services)
		if (drift_in_service(record, service, observed))
			strings_add(&names, service->name);
	closed_entries_list_links(record, observed, &names);
	/* Commands, checks and snapshots need the sandbox even while no service should run. */
	if (names.count == 0)
		return sandbox_of(record, observed) == SANDBOX_ABSENT ?
			       text_copy("found without its sandbox") :
			       NULL;

	owned(char) joined = strings_join(&names, ", ");

	return text_format("found stopped: %s", joined);
}
