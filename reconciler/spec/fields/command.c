#include "spec/fields/command.h"

#include <string.h>

#include "spec/fields/field.h"
#include "spec/yaml/limits.h"

/* An argument is its text as written, even where YAML would see a number or null. */
static void add_argument(const struct field_context *context, const struct yaml_node *node,
			 struct strings *argv)
{
	if (node->kind == YAML_NODE_REFUSED)
		return;
	if (!node->text) {
		report_at(context->report, node->at, "each argument of %s must be text",
			  context->name);
		report_hint(context->report, "quote text that holds ': ', '[' or '{'");
	} else if (strlen(node->text) > LIMIT_ARGUMENT_BYTES) {
		report_at(context->report, node->at, "%s passes the limit of %d bytes",
			  context->name, LIMIT_ARGUMENT_BYTES);
	} else {
		strings_add(argv, node->text);
	}
}

static void read_command(const struct type *type UNUSED, const struct field_context *context,
			 const struct yaml_node *node, void *slot)
{
	const struct yaml_node *first = node->list.count > 0 ? node->list.items[0] : node;
	struct command *command = slot;

	if (node->kind == YAML_NODE_MAPPING || yaml_node_is_null(node)) {
		field_expected(context, node, "a command: text for the shell, or a list");
		return;
	}
	if (first->text ? !first->text[strspn(first->text, " \t\n")] : first == node) {
		report_at(context->report, node->at, "%s is empty", context->name);
		return;
	}
	command->shell = node->kind == YAML_NODE_SCALAR;
	if (command->shell) {
		strings_add_many(&command->argv, "/bin/sh", "-c");
		add_argument(context, node, &command->argv);
	}
	list_each (item, &node->list)
		add_argument(context, *item, &command->argv);
}

static json_t *command_to_json(const struct type *type UNUSED, const void *slot)
{
	const struct command *command = slot;
	const struct strings *argv = &command->argv;

	if (argv->count == 0)
		return NULL;
	return command->shell ? json_text(argv->items[argv->count - 1]) : json_from_strings(argv);
}

/* Other YAML readers take `true` and `010` for what they look like, so the schema must too. */
static json_t *command_schema(const struct type *type UNUSED)
{
	return json_pack("{s[sss] si si s{s[ssss]}}", "type", "string", "boolean", "array",
			 "minLength", 1, "minItems", 1, "items", "type", "string", "number",
			 "boolean", "null");
}

static void release_command(const struct type *type UNUSED, void *slot)
{
	strings_release(&((struct command *)slot)->argv);
}

static const struct form form_command = { read_command, command_to_json, command_schema,
					  release_command };

const struct type type_command = { &form_command };
