#include "compose/readiness.h"

#include <string.h>

#include "base/text.h"
#include "compose/lifecycle.h"
#include "compose/program.h"
#include "compose/variables.h"
#include "compose/words.h"

enum {
	/* Docker's defaults. */
	INTERVAL_S = 30,
	RETRIES = 3,
	/* Paddock's own, and the most that is worth carrying over. */
	TIMEOUT_S = 60,
	TIMEOUT_MAX_S = 24 * 3600,
	INTERVAL_MAX_S = 3600,
	/* A check may take as long as its interval, within these bounds. */
	CHECK_MIN_S = 5,
	CHECK_MAX_S = 30,
	FAILURES_MAX = 100,
};

static bool awaits(const struct yaml_node *needs, const char *name, const char *condition)
{
	const struct yaml_node *written = yaml_node_get(yaml_node_get(needs, name), "condition");

	return written && text_equal(written->text, condition);
}

void survey_dependencies(const struct compose_service *service)
{
	const struct yaml_node *needs = yaml_node_get(service->node, "depends_on");

	if (!needs)
		return;
	list_each (entry, &needs->members) {
		struct compose_service *needed = map_get(&service->import->services, entry->key);

		if (needed && awaits(needs, entry->key, "service_completed_successfully"))
			needed->is_job = true;
	}
}

static bool is_directly_after(const struct compose_service *later,
			      const struct compose_service *earlier)
{
	const json_t *after = json_object_get(later->json, "after");

	json_each (name, after)
		if (text_equal(json_string_value(name), earlier->name))
			return true;
	return false;
}

/* Whether `later` is `earlier`, or waits for it by any route. */
static bool waits_for(const struct compose_service *later, const struct compose_service *earlier,
		      struct map *seen)
{
	if (later == earlier)
		return true;
	if (!json_object_get(later->json, "after") || map_put(seen, later->name, seen))
		return false;
	list_each (entry, &later->import->services)
		if (is_directly_after(later, entry->value) &&
		    waits_for(entry->value, earlier, seen))
			return true;
	return false;
}

static void add_dependency(struct compose_service *service, const char *name, struct position at)
{
	const struct compose_service *needed = map_get(&service->import->services, name);
	scoped(map) seen = { 0 };

	if (!needed) {
		add_note(service, at, "it does not wait for '%.60s', which is not in the stack",
			 name);
	} else if (waits_for(needed, service, &seen)) {
		add_note(service, at, "it does not wait for '%.60s', which would close a cycle",
			 name);
	} else if (!is_directly_after(service, needed)) {
		if (!json_object_get(service->json, "after"))
			json_object_set_new(service->json, "after", json_array());
		json_array_append_new(json_object_get(service->json, "after"),
				      json_text(needed->name));
	}
}

/* Compose also starts a service after each that such a list names, as SERVICE[:MORE]. */
static void add_implied(struct compose_service *service, const char *key)
{
	const struct yaml_node *others = get_of_kind(service, service->node, key, YAML_NODE_LIST);

	for (size_t i = 0; others && i < others->list.count; i++) {
		const struct yaml_node *item = others->list.items[i];
		owned(char) name = item->text ? text_slice(item->text, strcspn(item->text, ":")) :
						NULL;

		if (name && !text_after(item->text, "container:"))
			add_dependency(service, name, item->at);
	}
}

void import_dependencies(struct compose_service *service)
{
	owned(yaml_node) needs = get_as_mapping(service, service->node, "depends_on");
	scoped(strings) names = { 0 };

	keys_in_order(needs, &names);
	list_each (name, &names) {
		const struct yaml_node *terms = yaml_node_get(needs, *name);

		if (get_flag(service, terms, "required", true) ||
		    map_get(&service->import->services, *name))
			add_dependency(service, *name, yaml_node_key_position(needs, *name));
		note_other_keys(service, terms, "condition", "required", "restart");
	}
	add_implied(service, "links");
	add_implied(service, "volumes_from");
}

void note_unchecked_dependencies(const struct compose_service *service)
{
	const struct yaml_node *needs = yaml_node_get(service->node, "depends_on");

	if (!needs)
		return;
	list_each (entry, &needs->members) {
		const struct compose_service *needed = map_get(&service->import->services,
							       entry->key);

		if (needed && awaits(needs, entry->key, "service_healthy") && !needed->is_job &&
		    !json_object_get(needed->json, "ready") &&
		    !json_object_get(needed->json, "port"))
			add_note(
				service, yaml_node_key_position(needs, entry->key),
				"it does not wait until '%.60s' is healthy: an image's own HEALTHCHECK is not used, so give that service a 'ready'",
				entry->key);
	}
}

static double count_of(const char *text)
{
	uint64_t count = 0;

	return text_to_number(text, UINT32_MAX, &count) ? (double)count : -1;
}

static double get_amount(struct compose_service *service, const struct yaml_node *check,
			 const char *key, double (*parse)(const char *), double fallback)
{
	owned(char) text = get_text(service, check, key);
	double amount = text ? parse(text) : fallback;

	if (amount >= 0 && amount <= TIMEOUT_MAX_S)
		return amount;
	add_note(service, yaml_node_key_position(check, key),
		 "'%s' is left out: it is no usable amount", key);
	return fallback;
}

/* Paddock waits at least as long as Docker would before it calls the service unhealthy. */
static void import_timing(struct compose_service *service, const struct yaml_node *check)
{
	double start_s = get_amount(service, check, "start_period", seconds_of, 0);
	double interval_s = get_amount(service, check, "interval", seconds_of, INTERVAL_S);
	double retries = get_amount(service, check, "retries", count_of, RETRIES);
	double check_s = get_amount(service, check, "timeout", seconds_of, 0);

	if (check_s > CHECK_MIN_S)
		interval_s = MAX(interval_s, MIN(check_s, CHECK_MAX_S));

	double whole_s = MIN(start_s + interval_s * retries, TIMEOUT_MAX_S);
	int failures = (int)MIN(retries >= 1 ? retries : RETRIES, FAILURES_MAX);

	if (whole_s >= TIMEOUT_S + 1)
		set_if_valid(service, "timeout", duration_of(whole_s), check->at);
	set_if_valid(service, "health",
		     json_pack("{so si}", "interval", duration_of(MIN(interval_s, INTERVAL_MAX_S)),
			       "failures", failures),
		     check->at);
}

/* Only a shell can put a secret into the arguments of a check. */
static json_t *read_listed_test(struct compose_service *service, const struct yaml_node *test)
{
	owned(json) words = arguments_from(service, "healthcheck", test, 1);
	owned(char) script = arguments_name_secret(words) ? script_of_words(words) : NULL;

	arguments_unescape(words);
	return script ? json_text(script) : take(words);
}

static json_t *read_test(struct compose_service *service, const struct yaml_node *test,
			 const char *form)
{
	const struct yaml_node *script = text_equal(form, "CMD-SHELL") && test->list.count >= 2 ?
						 test->list.items[1] :
						 test;

	if (text_equal(form, "CMD"))
		return read_listed_test(service, test);
	if (!script->text) {
		add_note(service, test->at, "'healthcheck' is left out: its 'test' is malformed");
		return NULL;
	}

	owned(char) text = substitute(service, "healthcheck", script, DIALECT_ARGUMENT);
	owned(char) for_shell = text ? script_with_secrets(text) : NULL;

	return text ? json_text(for_shell) : NULL;
}

void import_healthcheck(struct compose_service *service)
{
	const struct yaml_node *check = get_of_kind(service, service->node, "healthcheck",
						    YAML_NODE_MAPPING);
	const struct yaml_node *test = yaml_node_get(check, "test");
	const char *form = test && test->list.count > 0 ? test->list.items[0]->text : NULL;

	/* Without a test it only tunes the image's own, which is never used. A job has no check. */
	if (!test || get_flag(service, check, "disable", false) || text_equal(form, "NONE") ||
	    service->is_job)
		return;

	json_t *command = read_test(service, test, form);

	if (command &&
	    set_if_valid(service, "ready", json_pack("{so}", "command", command), test->at))
		import_timing(service, check);
	note_other_keys(service, check, "test", "disable", "interval", "retries", "start_period",
			"start_interval", "timeout");
}
