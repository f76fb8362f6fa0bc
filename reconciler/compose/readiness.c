#include "compose/readiness.h"

#include <string.h>

#include "base/text.h"
#include "compose/program.h"
#include "compose/variables.h"
#include "spec/fields/quantity.h"

enum {
	/* Docker's defaults. */
	INTERVAL_S = 30,
	RETRIES = 3,
	/* Paddock's own, and the most that is worth carrying over. */
	TIMEOUT_S = 60,
	TIMEOUT_MAX_S = 24 * 3600,
};

void survey_dependencies(const struct compose_service *service)
{
	const struct yaml_node *needs = yaml_node_get(service->node, "depends_on");

	if (!needs)
		return;
	list_each (entry, &needs->members) {
		const struct yaml_node *condition = yaml_node_get(yaml_node_get(needs, entry->key),
								  "condition");
		struct compose_service *needed = map_get(&service->import->services, entry->key);

		if (needed && condition &&
		    text_equal(condition->text, "service_completed_successfully"))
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

static void add_dependency(const struct compose_service *service, const char *name,
			   struct position at, json_t *after, struct strings *added)
{
	const struct compose_service *needed = map_get(&service->import->services, name);
	scoped(map) seen = { 0 };

	if (strings_contain(added, name))
		return;
	strings_add(added, name);
	if (!needed)
		add_note(service, at, "it does not wait for '%.60s', which is not in the stack",
			 name);
	else if (waits_for(needed, service, &seen))
		add_note(service, at, "it does not wait for '%.60s', which would close a cycle",
			 name);
	else
		json_array_append_new(after, json_text(needed->name));
}

void import_dependencies(struct compose_service *service)
{
	const struct yaml_node *needs = yaml_node_get(service->node, "depends_on");
	scoped(strings) names = { 0 };
	scoped(strings) added = { 0 };
	owned(json) after = json_array();

	if (!needs ||
	    (needs->text && !get_of_kind(service, service->node, "depends_on", YAML_NODE_LIST)))
		return;
	keys_in_order(needs, &names);
	list_each (name, &names) {
		const struct yaml_node *terms = yaml_node_get(needs, *name);

		add_dependency(service, *name, yaml_node_key_position(needs, *name), after, &added);
		if (get_flag(terms, "required"))
			note_other_keys(service, terms, "condition", "required");
		else
			note_other_keys(service, terms, "condition");
	}
	list_each (item, &needs->list) {
		owned(char) name = substitute(service, "depends_on", *item, DIALECT_PLAIN);

		if (name)
			add_dependency(service, name, (*item)->at, after, &added);
	}
	if (json_array_size(after) > 0)
		json_object_set(service->json, "after", after);
}

/* Go's form, such as 1m30s, 1.5s or 500ms. Anything else gives -1. */
static double seconds_of(const char *text)
{
	static const char *const units[] = { "h", "m", "s", "ms", "us" };
	static const double weights[] = { 3600, 60, 1, 1e-3, 1e-6 };
	double total = 0;

	do {
		size_t digits = strspn(text, "0123456789.");
		owned(char) unit = text_slice(text + digits, strspn(text + digits, "hmsu"));
		int found = text_index(unit, units, ARRAY_SIZE(units));

		if (digits == 0 || found < 0)
			return -1;
		total += strtod(text, NULL) * weights[found];
		text += digits + strlen(unit);
	} while (*text);
	return total;
}

static double count_of(const char *text)
{
	uint64_t count = 0;

	return text_to_number(text, UINT32_MAX, &count) ? (double)count : -1;
}

static double get_amount(const struct compose_service *service, const struct yaml_node *check,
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
static void import_timeout(struct compose_service *service, const struct yaml_node *check)
{
	double start_s = get_amount(service, check, "start_period", seconds_of, 0);
	double interval_s = get_amount(service, check, "interval", seconds_of, INTERVAL_S);
	double retries = get_amount(service, check, "retries", count_of, RETRIES);
	double whole_s = MIN(start_s + interval_s * retries, TIMEOUT_MAX_S);
	owned(char) timeout = duration_format((int64_t)whole_s);

	if (whole_s >= TIMEOUT_S + 1)
		set_if_valid(service, "timeout", json_text(timeout), check->at);
}

static json_t *read_test(const struct compose_service *service, const struct yaml_node *test,
			 const char *form)
{
	const struct yaml_node *script = text_equal(form, "CMD-SHELL") && test->list.count == 2 ?
						 test->list.items[1] :
						 test;

	if (text_equal(form, "CMD"))
		return arguments_from(service, "healthcheck", test, 1);
	if (!script->text) {
		add_note(service, test->at, "'healthcheck' is left out: its 'test' is malformed");
		return NULL;
	}

	owned(char) text = substitute(service, "healthcheck", script, DIALECT_SHELL);

	return text ? json_text(text) : NULL;
}

void import_healthcheck(struct compose_service *service)
{
	const struct yaml_node *check = get_of_kind(service, service->node, "healthcheck",
						    YAML_NODE_MAPPING);
	const struct yaml_node *test = yaml_node_get(check, "test");
	const char *form = test && test->list.count > 0 ? test->list.items[0]->text : NULL;

	if (!check || get_flag(check, "disable") || text_equal(form, "NONE"))
		return;
	if (!test || service->is_job) {
		add_note(service, yaml_node_key_position(service->node, "healthcheck"),
			 "'healthcheck' is left out: %s",
			 test ? "a job is ready when it has ended" :
				"the image's own test is not used");
		return;
	}

	json_t *command = read_test(service, test, form);

	if (command &&
	    set_if_valid(service, "ready", json_pack("{so}", "command", command), test->at))
		import_timeout(service, check);
	note_other_keys(service, check, "test", "disable", "interval", "retries", "start_period",
			"start_interval", "timeout");
}
