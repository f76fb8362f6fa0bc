#include "cli/mcp/tool.h"

#include <string.h>

#include "base/text.h"
#include "cli/client/client.h"
#include "cli/mcp/excerpt.h"

static const struct {
	const char *in_schema, *in_words;
} type_names[] = {
	[TYPE_STRING] = { "string", "string" },
	[TYPE_INTEGER] = { "integer", "integer, from 0" },
	[TYPE_BOOLEAN] = { "boolean", "boolean" },
	[TYPE_STRING_MAP] = { "object", "object, with strings as values" },
};

static json_t *describe_parameter(const struct parameter *parameter)
{
	json_t *schema = json_pack("{ss ss}", "type", type_names[parameter->type].in_schema,
				   "description", parameter->description);

	if (parameter->type == TYPE_STRING_MAP)
		json_object_set_new(schema, "additionalProperties",
				    json_pack("{ss}", "type", "string"));
	return schema;
}

json_t *tool_describe(const struct tool *tool)
{
	json_t *properties = json_object(), *required = json_array();

	for (const struct parameter *each = tool->parameters; each->name; each++) {
		json_object_set_new(properties, each->name, describe_parameter(each));
		if (each->required)
			json_array_append_new(required, json_text(each->name));
	}
	return json_pack("{ss ss s{ss so so sb} s{sb sb sb}}", "name", tool->name, "description",
			 tool->description, "inputSchema", "type", "object", "properties",
			 properties, "required", required, "additionalProperties", false,
			 "annotations", "readOnlyHint", tool->effect == EFFECT_READS,
			 "destructiveHint", tool->effect == EFFECT_DESTROYS, "openWorldHint",
			 tool->reaches_out);
}

static bool is_string_map(json_t *value)
{
	const char *key = NULL;
	json_t *member = NULL;

	json_object_foreach (value, key, member)
		if (!json_is_string(member))
			return false;
	return json_is_object(value);
}

static bool has_type(json_t *value, enum parameter_type type)
{
	switch (type) {
	case TYPE_STRING:
		return json_is_string(value);
	case TYPE_INTEGER:
		return json_is_integer(value) && json_integer_value(value) >= 0;
	case TYPE_BOOLEAN:
		return json_is_boolean(value);
	case TYPE_STRING_MAP:
		break;
	}
	return is_string_map(value);
}

/* Null counts as absent, since some models send it for whatever is optional. */
int tool_check_arguments(const struct tool *tool, const json_t *given, json_t *checked,
			 struct error *err)
{
	owned(json) rest = given ? json_copy((json_t *)given) : json_object();

	for (const struct parameter *each = tool->parameters; each->name; each++) {
		json_t *value = json_object_get(given, each->name);
		bool absent = !value || json_is_null(value);

		if (absent ? each->required : !has_type(value, each->type))
			return error_set(err, FAULT_USAGE, "%s needs '%s', of type %s", tool->name,
					 each->name, type_names[each->type].in_words);
		if (!absent)
			json_object_set(checked, each->name, value);
		json_object_del(rest, each->name);
	}
	if (json_object_size(rest) == 0)
		return 0;
	return error_set(err, FAULT_USAGE, "%s has no argument '%s'", tool->name,
			 json_object_iter_key(json_object_iter(rest)));
}

/* Each tool keeps to `max` by itself, but base64, escapes and notes come on top of that. */
static json_t *make_result(const char *text, size_t max, bool failed)
{
	scoped(buffer) shown = { 0 };

	excerpt_add_ends(&shown, text, strlen(text), max + max / 2, "ask for less");
	return json_pack("{s[{ss so}] sb}", "content", "type", "text", "text",
			 json_text(buffer_text(&shown)), "isError", failed);
}

json_t *tool_text_result(const char *text, bool failed)
{
	return make_result(text, RESULT_MAX, failed);
}

static void add_error(struct buffer *text, const struct error *err)
{
	buffer_printf(text, "error: %s", err->text);
	if (err->place)
		buffer_printf(text, "\n  at %s", err->place);
	if (err->hint)
		buffer_printf(text, "\nhint: %s", err->hint);
}

json_t *tool_error_result(const struct error *err)
{
	scoped(buffer) text = { 0 };

	add_error(&text, err);
	return tool_text_result(text.data, true);
}

static void tool_run_release(struct tool_run *run)
{
	json_decref(run->arguments);
	buffer_release(&run->text);
	json_decref(run->image);
}

/* The error comes first, since what the tool has added only explains it. */
static void fail(struct tool_run *run, const struct error *err)
{
	owned(char) added = buffer_take(&run->text);

	add_error(&run->text, err);
	if (*added)
		buffer_printf(&run->text, "\n%s", added);
	run->failed = true;
}

json_t *tool_call(const struct tool *tool, const struct invocation *cli, const json_t *arguments)
{
	scoped(tool_run) run = { cli, json_get_text(arguments, "stack"),
				 json_copy((json_t *)arguments) };
	scoped(error) err = { 0 };

	json_object_del(run.arguments, "stack");
	run.max = tool_take_flag(&run, "whole") ? WHOLE_RESULT_MAX : RESULT_MAX;
	if (tool->run(&run, &err) < 0)
		fail(&run, &err);

	json_t *result = make_result(buffer_text(&run.text), run.max, run.failed);

	if (run.image)
		json_array_append(json_object_get(result, "content"), run.image);
	return result;
}

int tool_ask(const struct tool_run *run, const char *method, const char *below, json_t **reply,
	     struct error *err)
{
	return client_call_stack(run->cli, method, run->stack, below, run->arguments, reply, err);
}

bool tool_take_flag(struct tool_run *run, const char *name)
{
	bool flag = json_get_flag(run->arguments, name);

	json_object_del(run->arguments, name);
	return flag;
}

size_t tool_take_number(struct tool_run *run, const char *name)
{
	size_t number = (size_t)json_get_number(run->arguments, name);

	json_object_del(run->arguments, name);
	return number;
}

void tool_add_json(struct tool_run *run, const json_t *json)
{
	owned(char) text = json_dumps(json, JSON_COMPACT);

	buffer_add_text(&run->text, text);
}

void tool_add_note(struct tool_run *run, const char *format, ...)
{
	owned(char) note = TEXT_FROM_ARGUMENTS(format);
	bool is_in_line = run->text.size > 0 && run->text.data[run->text.size - 1] != '\n';

	buffer_printf(&run->text, "%s[%s]\n", is_in_line ? "\n" : "", note);
}
