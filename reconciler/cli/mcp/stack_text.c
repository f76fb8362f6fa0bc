#include "cli/mcp/stack_text.h"

#include "base/text.h"
#include "cli/mcp/excerpt.h"
#include "cli/mcp/log_text.h"
#include "cli/startup.h"

enum { LAST_LINES = 20, LAST_LINES_BYTES = 8 << 10 };

static size_t size_as_text(const json_t *json)
{
	return json_dumpb(json, NULL, 0, JSON_COMPACT);
}

static json_t *pick(const json_t *object, const char *keys)
{
	scoped(strings) wanted = { 0 };
	json_t *picked = json_object();

	strings_split(&wanted, keys, " ");
	list_each (key, &wanted)
		if (!json_is_null(json_object_get(object, *key)))
			json_object_set(picked, *key, json_object_get(object, *key));
	return picked;
}

static void shorten_services(json_t *status, const json_t *stack)
{
	json_t *services = json_object_get(stack, "services");

	for (size_t i = 0; i < json_array_size(services); i++)
		json_array_set_new(services, i,
				   pick(json_array_get(services, i), "name state reason url"));
	json_object_set_new(status, "left_out",
			    json_text("all but the name, state, reason and URL of each service"));
}

static void shorten_stacks(json_t *status, const json_t *stacks, size_t offset)
{
	json_t *shown = json_array();
	size_t size = 0;
	scoped(buffer) note = { 0 };

	json_each (stack, stacks) {
		owned(json) brief = pick(stack, "name phase reason parent expires");

		size += size_as_text(brief) + 1;
		if (size > EXCERPT_MAX && json_array_size(shown) > 0)
			break;
		json_array_append(shown, brief);
	}
	buffer_add_text(&note, "the details of each stack, which status gives for one 'stack'");
	if (json_array_size(shown) < json_array_size(stacks))
		buffer_printf(&note, "; and %zu more stacks, which it gives with 'offset': %zu",
			      json_array_size(stacks) - json_array_size(shown),
			      offset + json_array_size(shown));
	json_object_set_new(status, "stacks", shown);
	json_object_set_new(status, "left_out", json_text(note.data));
}

void stack_text_add_status(struct tool_run *run, json_t *status, size_t offset)
{
	json_t *stacks = json_object_get(status, "stacks");

	for (size_t i = 0; i < offset && json_array_size(stacks) > 0; i++)
		json_array_remove(stacks, 0);
	if (size_as_text(status) > run->max && json_array_size(stacks) == 1)
		shorten_services(status, json_array_get(stacks, 0));
	else if (size_as_text(status) > run->max)
		shorten_stacks(status, stacks, offset);
	tool_add_json(run, status);
}

/* Adds the last log lines, which the model would otherwise ask for next. */
static void add_last_lines(struct tool_run *run, const char *stack, const char *label,
			   const json_t *attempt)
{
	owned(json) query = json_pack("{so si sO* sO*}", "service", json_text(label), "last",
				      LAST_LINES, "since_us",
				      json_object_get(attempt, "started_us"), "until_us",
				      json_object_get(attempt, "ended_us"));
	scoped(error) ignored = { 0 };

	if (!label)
		return;
	buffer_add_text(&run->text, "\n");
	if (run->text.size > run->max)
		tool_add_note(run, "logs gives the lines of '%s' in stack %s", label, stack);
	else
		log_text_add(run, stack, query, LAST_LINES_BYTES, &ignored);
}

static void add_failure(struct tool_run *run, const json_t *stack)
{
	const char *name = json_get_text(stack, "name");

	if (!startup_has_failed(stack))
		return;
	run->failed = true;
	if (startup_has_expired(stack))
		buffer_printf(&run->text,
			      "\nstack %s expired before it could be used; ask for a longer ttl",
			      name);
	add_last_lines(run, name, json_get_text(stack, "culprit"),
		       json_object_get(stack, "attempt"));
}

void stack_text_add_started(struct tool_run *run, const json_t *status)
{
	const json_t *stacks = json_object_get(status, "stacks");
	owned(json) shown = json_deep_copy(status);

	stack_text_add_status(run, shown, 0);
	json_each (stack, stacks)
		add_failure(run, stack);
}

void stack_text_add_restarted(struct tool_run *run, const json_t *stack)
{
	owned(json) shown = json_deep_copy(stack);

	if (size_as_text(shown) > run->max)
		shorten_services(shown, shown);
	tool_add_json(run, shown);
	add_failure(run, stack);
}

int stack_text_operate(struct tool_run *run, const char *method, const char *below,
		       struct error *err)
{
	owned(json) operation = NULL;
	scoped(pairs) checks = { 0 };

	if (tool_ask(run, method, below, &operation, err) < 0)
		return -1;

	const char *result = json_get_text(operation, "result");
	const char *summary = json_get_text(operation, "summary");

	run->failed = !text_equal(result, "ok");
	buffer_printf(&run->text, "%s%s%s", result, summary ? ": " : "", summary ? summary : "");
	json_get_pairs(operation, "checks", &checks);
	list_each (check, &checks)
		buffer_printf(&run->text, "\ncheck %s: %s", check->key, check->value);
	list_each (check, &checks) {
		owned(char) label = text_format("verify/%s", check->key);

		if (!text_equal(check->value, "ok"))
			add_last_lines(run, run->stack, label, operation);
	}
	if (run->failed && checks.count == 0)
		add_last_lines(run, run->stack, json_get_text(operation, "culprit"), operation);
	return 0;
}
