#include "plan/explain.h"

#include <string.h>

#include "base/text.h"
#include "model/promotion.h"
#include "plan/drift.h"
#include "plan/grants.h"
#include "spec/fields/quantity.h"
#include "spec/stack/diff.h"

/* The releases before and after an action, of which either may be NULL, and their differences. */
struct comparison {
	const struct record *record;
	const struct release *from, *to;
	const struct observed *observed;
	const char *why;
	json_t *changes;
};

static void add_change(const struct comparison *comparison, const char *name, const char *change,
		       const char *reason)
{
	json_array_append_new(comparison->changes, json_pack("{ss ss so}", "name", name, "change",
							     change, "reason", json_text(reason)));
}

static void add_change_of_keys(const struct comparison *comparison, const char *name,
			       const char *change, const struct strings *keys)
{
	owned(char) joined = strings_join(keys, ", ");
	owned(char) reason = text_format("%s changed", joined);

	add_change(comparison, name, change, reason);
}

static const struct service *service_in(const struct release *release, const char *name)
{
	return release ? stack_service(release->spec, name) : NULL;
}

static void explain_service(const struct comparison *comparison, const struct service *service)
{
	const struct service *old = service_in(comparison->from, service->name);
	scoped(strings) restarting = { 0 };
	scoped(strings) quiet = { 0 };

	if (!old) {
		add_change(comparison, service->name, "create", NULL);
		return;
	}
	service_diff(comparison->from->spec, old, comparison->to->spec, service, &restarting,
		     &quiet);
	/* Whether a source that cannot be used has other contents is not known. */
	if (!strings_contain(&restarting, "source") && release_source_id(comparison->to, service) &&
	    !text_equal(release_source_id(comparison->from, old),
			release_source_id(comparison->to, service)))
		strings_add(&restarting, "source");

	if (restarting.count > 0)
		add_change_of_keys(comparison, service->name,
				   service->type == SERVICE_JOB ? "run" : "restart", &restarting);
	else if (quiet.count > 0)
		add_change_of_keys(comparison, service->name, "update", &quiet);
	else if (drift_in_service(comparison->record, old, comparison->observed))
		add_change(comparison, service->name, "start", "drift: found stopped");
}

/* What changed without touching any service, such as a check, still counts as an update. */
static void explain_stack_itself(const struct comparison *comparison)
{
	scoped(strings) keys = { 0 };

	stack_diff(comparison->from->spec, comparison->to->spec, &keys);
	if (keys.count == 0 && !text_equal(comparison->from->terms.url, comparison->to->terms.url))
		strings_add(&keys, "the host's url");
	if (keys.count == 0 && comparison->to->sources.obstacle)
		return;
	if (keys.count == 0)
		strings_add(&keys, pairs_equal(&comparison->from->sources.ids,
					       &comparison->to->sources.ids) ?
					   "its limits" :
					   "source");
	add_change_of_keys(comparison, "(stack)", "update", &keys);
}

static void explain_comparison(const struct comparison *comparison)
{
	if (comparison->to)
		list_each (service, &comparison->to->spec->services)
			explain_service(comparison, service);
	if (!comparison->from)
		return;

	owned(char) gone = comparison->to ? text_format("gone from %s", comparison->to->file) :
					    text_copy(comparison->why);

	list_each (service, &comparison->from->spec->services)
		if (!service_in(comparison->to, service->name))
			add_change(comparison, service->name, "remove", gone);
	if (comparison->to && json_array_size(comparison->changes) == 0 &&
	    !release_equal(comparison->from, comparison->to))
		explain_stack_itself(comparison);
}

static const struct release *destination(const struct record *record, const struct action *action)
{
	if (action->release || !record || action_ends_stack(action->kind))
		return action->release;
	if (action->restriction.release && !action->restriction.suspended)
		return action->restriction.release;
	return action->kind == ACTION_ROLLBACK ? record->fallback : record->release;
}

static char *describe_new_expiry(const struct situation *situation, const struct release *release)
{
	owned(char) ttl = duration_format(release->spec->ttl_s);
	owned(char) keep = duration_format(situation->keep_removed_s);

	if (!situation->keep_removed_s)
		return text_format(
			"it becomes temporary: after %s it expires, and its data is erased", ttl);
	return text_format(
		"it becomes temporary: after %s it expires, and its data is erased %s later", ttl,
		keep);
}

/* What becomes of the stack's data, in words, for the caller to free; or NULL if nothing does. */
static char *describe_data(const struct situation *situation, const struct record *record,
			   const struct action *action)
{
	owned(char) keep = duration_format(action->keep_s);

	if (action->predecessor)
		return text_format("it takes over the data of '%.*s'",
				   (int)record_key_name_length(action->predecessor),
				   action->predecessor);
	if (record && action->release && action->release->spec->ttl_s &&
	    stack_is_lasting(record->release->spec))
		return describe_new_expiry(situation, action->release);
	if (action->restriction.suspended)
		return text_copy("it stops, and its data is kept while it waits");
	if (!action_ends_stack(action->kind) || action->record_only)
		return NULL;
	if (action->successor)
		return text_format("its data goes to '%s'", action->successor);
	if (action->keep_s)
		return text_format("its data is left behind, and erased after %s", keep);
	return text_copy("its data is erased");
}

json_t *action_explain(const struct situation *situation, const struct action *action)
{
	const struct record *record = map_get(situation->records, action->stack);

	if (record && !record_is_live(record))
		record = NULL;

	const struct comparison comparison = {
		.record = record,
		.from = record ? record->release : NULL,
		.to = destination(record, action),
		.observed = situation->observed,
		.why = action->why,
		.changes = json_array(),
	};

	owned(char) data = describe_data(situation, record, action);
	const struct pair *moved = comparison.from && action->release ?
					   release_moved_head(comparison.from, action->release) :
					   NULL;
	const char *obstacle = action->release ? action->release->sources.obstacle : NULL;
	scoped(strings) grants = { 0 };

	explain_comparison(&comparison);
	if (action->release)
		grants_between(comparison.from ? comparison.from->spec : NULL,
			       action->release->spec, &grants);
	return json_pack("{ss# ss so so so so so so so so so so}", "name", action->stack,
			 (int)record_key_name_length(action->stack), "action",
			 action_name(action->kind), "reason", json_text(action->why), "data",
			 json_text(data), "waits", json_text(action->obstacle), "from",
			 json_text(comparison.from ? comparison.from->revision : NULL), "to",
			 json_text(action->source), "changes", comparison.changes, "grants",
			 json_from_strings(&grants), "moved", json_text(moved ? moved->key : NULL),
			 "obstacle", json_text(obstacle), "sources",
			 promotions_between(comparison.from, comparison.to));
}

json_t *plan_explain(const struct situation *situation, const struct plan *plan)
{
	const struct desired *desired = situation->desired;
	json_t *stacks = json_array(), *unchanged = json_array();
	scoped(map) actions = { 0 };

	/* Where a stack has both, the deferred one is what the other leads to. */
	list_each (entry, &plan->actions)
		map_put(&actions, entry->key, entry->value);
	list_each (entry, &plan->deferred)
		map_put(&actions, entry->key, entry->value);
	list_each (entry, &actions)
		json_array_append_new(stacks, action_explain(situation, entry->value));
	list_each (entry, situation->records) {
		const struct record *record = entry->value;

		if (!map_get(&actions, entry->key) && record->state == RECORD_READY &&
		    !record->suspended &&
		    release_equal(record->release, situation_wanted(situation, entry->key)))
			json_array_append_new(unchanged, json_text(entry->key));
	}
	return json_pack("{so so so so}", "revision", json_text(desired ? desired->revision : NULL),
			 "errors", desired ? problems_to_json(&desired->problems) : json_array(),
			 "stacks", stacks, "unchanged", unchanged);
}

struct tally {
	size_t created, changed, removed;
};

/*
 * Whether the commit of the specs is the news. A restriction leaves the stack on its own commit,
 * and a push to another repository needs none.
 */
static bool follows_commit(const json_t *stack)
{
	return !text_equal(json_get_text(stack, "action"), "restrict") &&
	       !json_get_text(stack, "moved");
}

static void render_heading(const json_t *stack, struct buffer *text)
{
	const char *from = json_get_text(stack, "from"), *to = json_get_text(stack, "to");
	const char *action = json_get_text(stack, "action");
	owned(char) waits = json_get_text(stack, "waits") ?
				    text_one_line(json_get_text(stack, "waits")) :
				    NULL;
	bool has_obstacle = json_get_text(stack, "obstacle");
	owned(char) reason = text_one_line(json_get_text(stack, "reason"));

	buffer_printf(text, "stack %s: ", json_get_text(stack, "name"));
	if (has_obstacle && from)
		buffer_printf(text, "stays at %.7s", from);
	else if (has_obstacle)
		buffer_add_text(text, "cannot start yet");
	else if (text_equal(action, "provision") && !from)
		buffer_printf(text, "new at %.7s", to);
	else if (text_equal(action, "destroy") && from)
		buffer_printf(text, "%.7s -> destroyed", from);
	else if (from && to && !text_equal(from, to) && follows_commit(stack))
		buffer_printf(text, "%.7s -> %.7s", from, to);
	else
		buffer_printf(text, "%s (%s)", action, reason);
	if (json_get_text(stack, "data"))
		buffer_printf(text, "; %s", json_get_text(stack, "data"));
	buffer_printf(text, waits ? " (%s)\n" : "%s\n", waits ? waits : "");
}

static void render_changes(const json_t *changes, struct tally *tally, struct buffer *text)
{
	size_t width = 8;

	json_each (change, changes)
		width = MAX(width, strlen(json_get_text(change, "name")));
	json_each (change, changes) {
		const char *verb = json_get_text(change, "change");
		const char *reason = json_get_text(change, "reason");
		bool creates = text_equal(verb, "create"), removes = text_equal(verb, "remove");
		owned(char) shown = reason ? text_one_line(reason) : NULL;

		++*(creates ? &tally->created : removes ? &tally->removed : &tally->changed);
		buffer_printf(text, "  %c %-*s %s",
			      creates ? '+' :
			      removes ? '-' :
					'~',
			      (int)width, json_get_text(change, "name"), verb);
		buffer_printf(text, shown ? " (%s)\n" : "%s\n", shown ? shown : "");
	}
}

static void render_grants(const json_t *grants, struct buffer *text)
{
	json_each (grant, grants) {
		owned(char) shown = text_one_line(json_string_value(grant));

		buffer_printf(text, "  ! new grant: %s\n", shown);
	}
}

static void render_promotions(const json_t *stack, struct buffer *text)
{
	scoped(strings) lines = { 0 };

	promotions_describe(stack, &lines);
	list_each (line, &lines)
		buffer_printf(text, "  %s\n", *line);
}

void plan_render(const json_t *explained, struct buffer *text)
{
	const json_t *stacks = json_object_get(explained, "stacks");
	const json_t *unchanged = json_object_get(explained, "unchanged");
	const char *revision = json_get_text(explained, "revision");
	struct tally tally = { 0 };

	json_each (stack, stacks) {
		render_heading(stack, text);
		render_changes(json_object_get(stack, "changes"), &tally, text);
		render_grants(json_object_get(stack, "grants"), text);
		render_promotions(stack, text);
	}
	if (json_array_size(stacks) > 0)
		buffer_printf(text, "%zu to create, %zu to change, %zu to remove\n", tally.created,
			      tally.changed, tally.removed);
	else if (json_array_size(unchanged) == 0)
		buffer_add_text(text, "nothing to do\n");
	else
		json_each (name, unchanged)
			buffer_printf(text, "stack %s is up to date at %.7s\n",
				      json_string_value(name), revision);
}
