#include "routes/front/readiness.h"

#include "base/digest.h"
#include "base/text.h"
#include "routes/front/verdicts.h"

/* NULL unless the stack's services should be running, or asleep. */
static const struct record *find_running(const struct route_parts *parts, const char *stack)
{
	const struct record *record = ledger_record(parts->ledger, stack);

	return record && record_is_in_service(record) && !record->suspended ? record : NULL;
}

static bool runs(const struct observed *observed, const struct site *site, const char *name,
		 enum instance_role role)
{
	const struct instance *instance = observed_instance(observed, site->stack, name, 1, role);

	return instance && instance->state == INSTANCE_RUNNING;
}

/*
 * Whether the site's forwarder would answer a request, or hold it for a release that is known to
 * work. A first release that overlaps gets no request until it has passed `verify`.
 */
static bool takes_requests(const struct route_parts *parts, const struct site *site)
{
	const struct record *record = find_running(parts, site->stack);
	const struct observed *observed = node_observed(parts->node);

	if (!record)
		return false;
	if (!observed || !observed->known)
		return true;
	if (!runs(observed, site, site->port, ROLE_INGRESS))
		return false;
	if (record_is_proven(record) || record->fallback)
		return true;

	const struct service *service = stack_service(record->release->spec, site->service);

	return service && !service_overlaps(service) &&
	       !text_equal(record->culprit, site->service) &&
	       runs(observed, site, site->service, ROLE_MAIN);
}

/* Changes with each release that is tried, so that the next failure is shown again. */
static char *name_failure(const struct record *record)
{
	const char *update = record->failed_update.digest;
	owned(char) text = text_format("%s %s %s", record->incarnation, record->release->digest,
				       update ? update : "");

	return digest_text(text);
}

static bool has_dismissed(const struct route_parts *parts, const struct site *site,
			  const struct visitor *visitor)
{
	owned(char) failure = name_failure(find_running(parts, site->stack));

	return text_equal(visitor->dismissed, failure);
}

/* The verdict's page links to the stack's in the console. */
static json_t *verdict_with_details(const struct route_parts *parts, const struct site *site,
				    enum verdict kind)
{
	owned(char) console = config_console_url(parts->setup->config);
	json_t *verdict = verdict_new(kind);

	if (console)
		json_object_set_new(verdict, "details",
				    json_sprintf("%s/stacks/%s", console, site->stack));
	return verdict;
}

static json_t *judge_failure(const struct route_parts *parts, const struct site *site,
			     const struct visitor *visitor, const json_t *status)
{
	bool serves = takes_requests(parts, site);

	if (serves && has_dismissed(parts, site, visitor))
		return verdict_new(VERDICT_SERVE);

	json_t *verdict = verdict_with_details(parts, site, VERDICT_FAILED);

	json_object_set_new(verdict, "serves", json_boolean(serves));
	if (visitor->is_person)
		json_object_set(verdict, "reason", json_object_get(status, "reason"));
	return verdict;
}

/* An update, a rollback and a repair are shown as provisioning too, but those hold requests. */
static bool serves_while_provisioning(const struct route_parts *parts, const struct site *site)
{
	const struct record *record = find_running(parts, site->stack);

	return record && (record_is_proven(record) || record->fallback) &&
	       takes_requests(parts, site);
}

static bool is_expiring(const struct route_parts *parts, const char *stack)
{
	const struct record *record = ledger_record(parts->ledger, stack);

	return record && record->state == RECORD_EXPIRING;
}

static json_t *judge_by_status(struct passes *passes, const struct site *site,
			       const struct visitor *visitor)
{
	const struct route_parts *parts = passes->parts;
	owned(json) status = status_stack(&parts->status, site->stack);
	enum phase phase = PHASE_REMOVED;

	if (status)
		phase_from_name(json_get_text(status, "phase"), &phase);
	switch (phase) {
	case PHASE_READY:
	case PHASE_HELD:
		break;
	case PHASE_SLEEPING:
		if (!visitor->navigates)
			break;
		wakings_add(&passes->wakings, site->stack);
		return verdict_new(VERDICT_ASLEEP);
	case PHASE_PROVISIONING:
		if (serves_while_provisioning(parts, site))
			break;
		return verdict_with_details(parts, site, VERDICT_STARTING);
	case PHASE_WAITING:
		return verdict_with_details(parts, site, VERDICT_WAITING);
	case PHASE_FAILED:
		return judge_failure(parts, site, visitor, status);
	case PHASE_EXPIRED:
		return verdict_with_details(parts, site, VERDICT_EXPIRED);
	case PHASE_DESTROYING:
	case PHASE_REMOVED:
		return verdict_with_details(parts, site,
					    is_expiring(parts, site->stack) ? VERDICT_EXPIRED :
									      VERDICT_REMOVED);
	}
	return verdict_new(VERDICT_SERVE);
}

json_t *readiness_judge(struct passes *passes, const struct site *site,
			const struct visitor *visitor)
{
	/* Nearly every request ends here, without the cost of a status. */
	if (!site->is_temporary || (!visitor->navigates && takes_requests(passes->parts, site)))
		return verdict_new(VERDICT_SERVE);
	return judge_by_status(passes, site, visitor);
}

json_t *readiness_dismiss(const struct passes *passes, const struct site *site)
{
	const struct record *record = find_running(passes->parts, site->stack);
	owned(char) failure = record ? name_failure(record) : NULL;
	json_t *verdict = verdict_new(VERDICT_DISMISSED);

	json_object_set_new(verdict, "url", json_text(site->url));
	json_object_set_new(verdict, "dismissed", json_text(failure));
	return verdict;
}
