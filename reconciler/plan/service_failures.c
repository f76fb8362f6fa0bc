#include "plan/service_failures.h"

#include <string.h>

#include "base/clock.h"
#include "base/text.h"

/* A temporary stack may run anyone's code, which must not get to fill the trail. */
enum { TEMPORARY_PAUSE_S = 60 * 60 };

static char *key_of(const char *service, unsigned replica)
{
	return text_format("%s/%u", service, replica);
}

static bool is_new(const struct record *record, const struct service *service, unsigned replica,
		   int64_t moment)
{
	if (!moment)
		return false;

	owned(char) key = key_of(service->name, replica);
	const char *reported = pairs_get(&record->reported_failures, key);
	int64_t last = 0;

	if (!reported || !clock_parse(reported, &last))
		return true;
	return stack_is_lasting(record->release->spec) ? moment != last :
							 moment >= last + TEMPORARY_PAUSE_S;
}

static bool describe(struct action *action, const struct service *service, unsigned replica,
		     int64_t moment)
{
	action->record_only = true;
	action->service = text_copy(service->name);
	action->replica = replica;
	action->happened_at = moment;
	return true;
}

static bool plan_for_cron(const struct stack_view *view, const struct service *service)
{
	struct cron_history history = observed_cron(view->situation->observed, view->name,
						    service->name);
	const struct cron_run *run = &history.last_failure;

	if (!is_new(view->record, service, 1, run->started))
		return false;

	owned(char) started = clock_format(run->started);
	owned(char) how = cron_run_describe(run);

	return describe(add_record_action(view, ACTION_CRON,
					  "the run of service '%s' at %s %s; %lld failed so far",
					  service->name, started, how, (long long)history.failures),
			service, 1, run->started);
}

static bool plan_for_instance(const struct stack_view *view, const struct service *service,
			      unsigned replica)
{
	const struct instance *instance = observed_instance(view->situation->observed, view->name,
							    service->name, replica, ROLE_MAIN);

	if (!instance || !is_new(view->record, service, replica, instance->unhealthy_at))
		return false;

	owned(char) label = replica > 1 ? key_of(service->name, replica) : text_copy(service->name);
	owned(char) since = clock_format(instance->unhealthy_at);

	return describe(add_record_action(view, ACTION_HEALTH,
					  "service '%s' was unhealthy at %s, and is restarted: %s",
					  label, since, instance->unhealthy_cause),
			service, replica, instance->unhealthy_at);
}

bool service_failures_plan(const struct stack_view *view)
{
	if (!view->situation->observed)
		return false;
	list_each (service, &view->record->release->spec->services) {
		if (service->type == SERVICE_CRON && plan_for_cron(view, service))
			return true;
		for (unsigned replica = 1; service->health.on && replica <= service->replicas;
		     replica++)
			if (plan_for_instance(view, service, replica))
				return true;
	}
	return false;
}

void service_failures_note(struct record *record, const struct action *action)
{
	owned(char) key = key_of(action->service, action->replica);
	owned(char) moment = clock_format(action->happened_at);

	pairs_set(&record->reported_failures, key, moment);
}

void service_failures_drop_leftovers(struct record *record)
{
	for (size_t i = record->reported_failures.count; i-- > 0;) {
		owned(char) key = text_copy(record->reported_failures.items[i].key);
		owned(char) service = text_slice(key, strcspn(key, "/"));

		if (!stack_service(record->release->spec, service))
			pairs_remove(&record->reported_failures, key);
	}
}
