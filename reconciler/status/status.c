#include "status/status.h"

#include "base/text.h"
#include "desired/repos.h"
#include "model/release_head.h"
#include "plan/drift.h"
#include "scheduler/disk_meter.h"
#include "status/addresses.h"
#include "status/data_status.h"
#include "status/gateway_status.h"
#include "status/origin_status.h"
#include "status/service_status.h"

static const char *const trouble_kinds[] = {
	[TROUBLE_FETCH] = "fetch",   [TROUBLE_FORGE] = "forge",	    [TROUBLE_HEAD] = "forge",
	[TROUBLE_REPORT] = "report", [TROUBLE_TOKEN] = "token",	    [TROUBLE_PUSH] = "push",
	[TROUBLE_RECORD] = "record", [TROUBLE_RUNTIME] = "runtime", [TROUBLE_NOTIFY] = "notify",
	[TROUBLE_FRONT] = "front",
};

static void set_phase(json_t *json, enum phase phase, const char *reason, const char *culprit)
{
	json_object_set_new(json, "phase", json_text(phase_name(phase)));
	json_object_set_new(json, "reason", json_text(reason));
	json_object_set_new(json, "culprit", json_text(culprit));
}

static json_t *report_blank(const struct release *release)
{
	const struct origin *origin = &release->terms.origin;

	return json_pack(
		"{ss sn sn so so so so so so so sn sn sn sn sn sn sn sn sn si sb sb s{} s[] s[]}",
		"name", release->spec->name, "phase", "reason", "revision",
		json_text(release->revision), "commits", json_from_pairs(&release->sources.commits),
		"parent", json_text(release->spec->parent), "pull_request",
		origin->number ? json_integer(origin->number) : json_null(), "branch",
		json_text(origin->branch), "repo", json_text(origin->repo), "head",
		json_text(origin->kind == ORIGIN_PULL ? release_head(release) : NULL), "expires",
		"snapshot_at", "incarnation", "culprit", "attempt", "activity", "capacity",
		"storage", "backup", "checkpoints", 0, "paused", false, "checkout",
		release->terms.checkout, "checks", "services", "links");
}

static void set_failure(json_t *json, const char *reason, const char *culprit, struct span attempt)
{
	set_phase(json, PHASE_FAILED, reason, culprit);
	json_object_set_new(json, "attempt", span_to_json(attempt));
}

/* The update that Git still asks for has failed, and the record is back on the release before. */
static bool shows_failed_update(const struct situation *situation, const struct record *record)
{
	const struct release *wanted = situation_wanted(situation, record->name);

	return record->failed_update.digest && record_is_proven(record) &&
	       !record_is_ending(record) &&
	       (!wanted || text_equal(wanted->digest, record->failed_update.digest));
}

/* The update's failure comes first, since it is usually the cause of the rollback's. */
static void report_failed_update(const struct record *record, const struct release *wanted,
				 json_t *json)
{
	const struct failed_update *update = &record->failed_update;
	const struct pair *head = wanted ? release_moved_head(record->release, wanted) : NULL;
	const char *revision = head ? pairs_get(&record->release->sources.commits, head->key) :
				      release_head(record->release);
	owned(char) failed = head ? text_format("%.7s of %s", head->value, head->key) :
				    text_format("%.7s", update->revision);
	owned(char) since = record->state == RECORD_READY ?
				    text_format("rolled back to %.7s", revision) :
			    !record->reason ? text_format("rolling back to %.7s", revision) :
			    record_is_rolling_back(record) ?
					      text_format("the rollback to %.7s failed too: %s",
							  revision, record->reason) :
					      text_format("%.7s has failed since: %s", revision,
							  record->reason);
	owned(char) reason = text_format("the update to %s failed: %s; %s", failed, update->reason,
					 since);

	set_failure(json, reason, update->culprit, update->attempt);
}

/* Why a stack that is recorded as ready is not usable just now, for the caller to free; or NULL. */
static char *describe_pending_work(const struct situation *situation, const struct record *record,
				   const struct operation *operation)
{
	if (record->state != RECORD_READY)
		return NULL;
	if (operation && (operation->action->kind == ACTION_REPAIR ||
			  operation->action->kind == ACTION_RESTRICT))
		return text_copy(operation->action->why);
	if (record->restricting != RESTRICTING_NOTHING)
		return text_copy("it has more than is allowed");
	return drift_describe(record, situation->observed);
}

/* A stack that runs well is still shown as failed if its update to what Git declares has. */
static void report_phase(const struct status_sources *sources, const struct situation *situation,
			 const struct record *record, const struct operation *operation,
			 json_t *json)
{
	const struct action *deferred = scheduler_deferred(sources->scheduler, record->name);
	const char *fault = situation_storage_fault(situation, record->name);
	owned(char) pending = describe_pending_work(situation, record, operation);
	scoped(error) lost = { 0 };

	if (deferred && deferred->blocked) {
		set_phase(json, PHASE_HELD, deferred->obstacle, NULL);
	} else if (record->hold.reason) {
		owned(char) reason = text_format("%s; 'paddock confirm %s' removes it",
						 record->hold.reason, record->name);

		set_phase(json, PHASE_HELD, reason, NULL);
	} else if (record->suspended && record->restricting == RESTRICTING_NOTHING) {
		owned(char) reason = text_format("%s; it is stopped, and its data is kept",
						 record->suspended);

		set_phase(json, PHASE_WAITING, reason, NULL);
	} else if (record_is_in_service(record) &&
		   ledger_check_env(sources->ledger, record->release, &lost) < 0) {
		set_phase(json, PHASE_FAILED, lost.text, NULL);
	} else if (fault) {
		set_phase(json, PHASE_FAILED, fault, NULL);
	} else if (pending) {
		set_phase(json, PHASE_PROVISIONING, pending, NULL);
	} else if (shows_failed_update(situation, record)) {
		report_failed_update(record, situation_wanted(situation, record->name), json);
	} else if (record_phase(record) == PHASE_FAILED ||
		   (record_phase(record) == PHASE_PROVISIONING && record->reason)) {
		set_failure(json, record->reason, record->culprit, record->attempt);
	} else {
		set_phase(json, record_phase(record), record->reason, record->culprit);
	}
}

/* These two are seen on the machine, in a stack that is ready by its record. */
static void report_trouble_or_sleep(const struct status_sources *sources, json_t *stack)
{
	const json_t *services = json_object_get(stack, "services");
	const char *name = json_get_text(stack, "name");

	if (!text_equal(json_get_text(stack, "phase"), phase_name(PHASE_READY)))
		return;
	/* A caller who has just been answered must not be told that the stack still sleeps. */
	if (observed_activity(node_observed(sources->node), name).asleep &&
	    node_is_asleep(sources->node, name)) {
		set_phase(stack, PHASE_SLEEPING, NULL, NULL);
		return;
	}
	json_each (service, services) {
		owned(char) trouble = service_status_trouble(service);

		if (trouble) {
			set_phase(stack, PHASE_FAILED, trouble, json_get_text(service, "name"));
			return;
		}
	}
}

/* When a parent's newest snapshot was taken, or the one that a child began with. */
static int64_t snapshot_time(const struct record *record)
{
	const struct snapshots *kept = &record->snapshots;

	return kept->count > 0 ? kept->items[kept->count - 1].taken_at : record->clone.taken_at;
}

/* Returns whether the stack waits for one. */
static bool report_awaited_build(const struct status_sources *sources, const char *stack,
				 json_t *json)
{
	const char *builder = scheduler_awaited_builder(sources->scheduler, stack);

	if (builder)
		json_object_set_new(json, "activity",
				    json_sprintf("waiting for the build in '%s'", builder));
	return builder;
}

static json_t *report_unstarted(const struct status_sources *sources, const struct release *release)
{
	const struct action *deferred = scheduler_deferred(sources->scheduler, release->spec->name);
	json_t *json = report_blank(release);

	if (deferred)
		set_phase(json, deferred->blocked ? PHASE_FAILED : PHASE_WAITING,
			  deferred->obstacle, NULL);
	else if (report_awaited_build(sources, release->spec->name, json))
		set_phase(json, PHASE_PROVISIONING, NULL, NULL);
	else
		set_phase(json, PHASE_PROVISIONING, "queued", NULL);
	return json;
}

static json_t *report_recorded(const struct status_sources *sources,
			       const struct situation *situation, const struct record *record)
{
	const struct operation *operation = scheduler_operation(sources->scheduler, record->name);
	json_t *json = report_blank(record->release);

	if (operation && operation->state == OPERATION_ENDED)
		operation = NULL;
	report_phase(sources, situation, record, operation, json);
	json_object_set_new(json, "expires", json_moment(record->expires));
	if (!record_is_live(record))
		return json;
	json_object_set_new(json, "paused", json_boolean(record->paused));
	json_object_set_new(json, "checks", json_from_pairs(&record->checks));
	json_object_set_new(json, "snapshot_at", json_moment(snapshot_time(record)));
	json_object_set_new(json, "incarnation", json_text(record->incarnation));
	json_object_set_new(json, "checkpoints",
			    json_integer((json_int_t)record->checkpoints.count));
	json_object_set_new(json, "backup",
			    data_status_of_stack_backups(record, sources->setup->config));
	if (operation)
		json_object_set_new(json, "activity",
				    json_text(operation->progress ?
						      operation->progress :
						      action_name(operation->action->kind)));
	list_each (service, &record->release->spec->services)
		json_array_append_new(json_object_get(json, "services"),
				      service_status(situation, record, service));
	json_object_set_new(json, "links", addresses_of_links(record, situation->observed));
	json_object_set_new(json, "gateways", gateway_status(sources->node, record));
	report_trouble_or_sleep(sources, json);
	report_awaited_build(sources, record->name, json);
	return json;
}

static json_t *report_stack(const struct status_sources *sources, const struct situation *situation,
			    const struct origin_pages *pages, const char *name)
{
	const struct release *wanted = situation_wanted(situation, name);
	const struct record *record = map_get(situation->records, name);
	bool is_recorded = record && (record->state != RECORD_WAITING || !wanted);
	json_t *json = is_recorded ? report_recorded(sources, situation, record) :
				     report_unstarted(sources, wanted);

	origin_status_add(sources, pages, is_recorded ? record->release : wanted, json);
	return json;
}

json_t *status_stack(const struct status_sources *sources, const char *name)
{
	struct situation situation = scheduler_situation(sources->scheduler);
	const struct record *record = map_get(situation.records, name);

	if ((!record || record_is_removed(record)) &&
	    !(situation.desired && map_get(&situation.desired->releases, name)))
		return NULL;

	scoped(origin_pages) pages = origin_pages_of(sources->setup);

	return report_stack(sources, &situation, &pages, name);
}

static void report_use(const struct status_sources *sources, json_t *json)
{
	const struct record *record = ledger_record(sources->ledger, json_get_text(json, "name"));
	int64_t disk_bytes = disk_meter_used(sources->disk_meter, record);

	json_object_set_new(json, "capacity", node_usage(sources->node, record, disk_bytes));
	json_object_set_new(json, "storage", json_text(node_storage_name(sources->node, record)));
}

static json_t *report_stacks(const struct status_sources *sources, const struct origin_pages *pages,
			     const char *only)
{
	struct situation situation = scheduler_situation(sources->scheduler);
	json_t *stacks = json_array();
	scoped(map) names = { 0 };

	list_each (entry, situation.records)
		if (!record_is_removed(entry->value))
			map_put(&names, entry->key, entry->value);
	if (situation.desired)
		list_each (entry, &situation.desired->releases)
			map_put(&names, entry->key, map_get(situation.records, entry->key));
	list_each (entry, &names)
		if (!only || text_equal(only, entry->key))
			json_array_append_new(stacks,
					      report_stack(sources, &situation, pages, entry->key));
	return stacks;
}

static json_t *report_removed(const struct status_sources *sources)
{
	json_t *removed = json_array();

	list_each (entry, ledger_records(sources->ledger)) {
		const struct record *record = entry->value;

		if (record_is_removed(record))
			json_array_append_new(
				removed, json_pack("{ss ss ss so}", "name", record->name, "storage",
						   node_storage_name(sources->node, record),
						   "incarnation", record->incarnation, "kept_until",
						   json_moment(record->kept_until)));
	}
	return removed;
}

static void add_error(json_t *errors, const char *kind, const char *message, const char *hint)
{
	json_array_append_new(errors,
			      json_pack("{sn sn sn so so ss}", "file", "line", "column", "message",
					json_text(message), "hint", json_text(hint), "kind", kind));
}

/* Of the host's `repos`: those that cannot be fetched, and the stacks that wait for a source. */
static void add_repo_errors(const struct tracker *tracker, json_t *errors)
{
	owned(json) repos = repos_report(tracker_repos(tracker));

	json_each (repo, repos)
		if (json_get_text(repo, "error"))
			add_error(errors, "fetch", json_get_text(repo, "error"),
				  json_get_text(repo, "hint"));
	json_each (repo, repos) {
		const struct error *troubles =
			repos_forge(tracker_repos(tracker), json_get_text(repo, "name"))->troubles;

		for (size_t i = 0; i < TROUBLE_COUNT; i++)
			if (troubles[i].text)
				add_error(errors, trouble_kinds[i], troubles[i].text,
					  troubles[i].hint);
	}
	if (!tracker_main(tracker))
		return;
	list_each (entry, &tracker_main(tracker)->releases) {
		const char *obstacle = ((const struct release *)entry->value)->sources.obstacle;
		owned(char) message = obstacle ?
					      text_format("stack '%s' %s", entry->key, obstacle) :
					      NULL;

		if (message)
			add_error(errors, "source", message,
				  "the stack stays as it is until that changes");
	}
}

static json_t *report_errors(const struct status_sources *sources)
{
	json_t *errors = tracker_desired(sources->tracker) ?
				 problems_to_json(&tracker_desired(sources->tracker)->problems) :
				 json_array();

	json_each (error, errors)
		json_object_set_new(error, "kind", json_text("spec"));
	for (size_t i = 0; i < TROUBLE_COUNT; i++) {
		const struct error *trouble = loop_trouble(sources->loop, i);

		if (trouble)
			add_error(errors, trouble_kinds[i], trouble->text, trouble->hint);
	}
	add_repo_errors(sources->tracker, errors);
	return errors;
}

static json_t *report_host(const struct status_sources *sources, const char *stack)
{
	const struct trail *trail = ledger_trail(sources->ledger);
	scoped(origin_pages) pages = origin_pages_of(sources->setup);
	json_t *json = json_object();

	json_object_set_new(json, "revision",
			    json_text(tracker_desired(sources->tracker) ?
					      tracker_desired(sources->tracker)->revision :
					      NULL));
	json_object_set_new(json, "repo", json_text(sources->setup->remote.shown_url));
	json_object_set_new(json, "repo_url", json_text(pages.main.url));
	json_object_set_new(json, "branch", json_text(sources->setup->settings.branch));
	json_object_set_new(json, "repos", repos_report(tracker_repos(sources->tracker)));
	json_object_set_new(json, "host", json_text(sources->setup->settings.host));
	json_object_set_new(json, "runtime", json_text(node_runtime_name(sources->node)));
	json_object_set_new(json, "audit",
			    json_pack("{ss so sI}", "branch", trail_branch(trail), "tip",
				      json_text(trail_tip(trail)), "backlog",
				      (json_int_t)pusher_backlog(sources->pusher)));
	json_object_set_new(json, "storage",
			    data_status_of_storage(sources->node, sources->setup->data_dir));
	json_object_set_new(json, "backup",
			    data_status_of_host_backups(sources->ledger, sources->setup->config));
	json_object_set_new(json, "errors", report_errors(sources));
	json_object_set_new(json, "stacks", report_stacks(sources, &pages, stack));
	json_object_set_new(json, "removed", report_removed(sources));
	json_object_set_new(json, "unrecorded",
			    json_from_strings(scheduler_unrecorded_data(sources->scheduler)));
	return json;
}

json_t *status_without_use(const struct status_sources *sources)
{
	return report_host(sources, NULL);
}

json_t *status_report(const struct status_sources *sources, const char *stack)
{
	json_t *json = report_host(sources, stack);
	const json_t *stacks = json_object_get(json, "stacks");

	/* Only a stack that is on the machine shows an incarnation. */
	json_each (each, stacks)
		if (json_get_text(each, "incarnation"))
			report_use(sources, each);
	return json;
}

int status_check_name(const struct status_sources *sources, const char *stack, struct error *err)
{
	const struct record *record = NULL;

	if (tracker_desired(sources->tracker) &&
	    map_get(&tracker_desired(sources->tracker)->releases, stack))
		return 0;
	return ledger_require_record(sources->ledger, stack, &record, err);
}

bool status_has_git_errors(const struct status_sources *sources)
{
	return !tracker_desired(sources->tracker) ||
	       tracker_desired(sources->tracker)->problems.count > 0 ||
	       loop_trouble(sources->loop, TROUBLE_FETCH);
}
