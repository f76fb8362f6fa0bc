#include "compose/program.h"

#include "base/text.h"
#include "compose/variables.h"
#include "compose/words.h"
#include "spec/stack/env.h"

/* An option and its value are two items, so they are looked at as one text. */
static void find_credentials_in_list(struct import *import, const struct yaml_node *list)
{
	scoped(buffer) joined = { 0 };

	list_each (item, &list->list)
		if ((*item)->text)
			buffer_printf(&joined, "%s ", (*item)->text);
	find_credentials(import, buffer_text(&joined));
}

json_t *arguments_from(struct compose_service *service, const char *key,
		       const struct yaml_node *list, size_t first)
{
	owned(json) arguments = json_array();

	find_credentials_in_list(service->import, list);
	for (size_t i = first; i < list->list.count; i++) {
		owned(char) text = substitute(service, key, list->list.items[i], DIALECT_ARGUMENT);

		if (!text)
			return NULL;
		json_array_append_new(arguments, json_text(text));
	}
	return take(arguments);
}

bool arguments_name_secret(const json_t *arguments)
{
	json_each (argument, arguments)
		if (names_secret(json_string_value(argument)))
			return true;
	return false;
}

void arguments_unescape(json_t *arguments)
{
	json_each (argument, arguments) {
		owned(char) text = env_expand(json_string_value(argument), NULL);

		json_string_set(argument, text);
	}
}

/* Left as text, Paddock would give the command to a shell, which the image may lack. */
static json_t *read_words(struct compose_service *service, const char *key,
			  const struct yaml_node *node)
{
	owned(char) text = substitute(service, key, node, DIALECT_ARGUMENT);
	bool needs_shell = false;
	json_t *words = text ? split_words(text, &needs_shell) : NULL;

	if (text && !words)
		add_note(service, node->at, "'%s' is left out: a quote is not closed", key);
	else if (needs_shell)
		add_note(service, node->at,
			 "no shell reads '%s', so it ends at the first of ; & | < >, as in Compose",
			 key);
	return words;
}

static json_t *read_command(struct compose_service *service, const char *key)
{
	const struct yaml_node *node = yaml_node_get(service->node, key);

	if (!node)
		return NULL;
	return node->kind == YAML_NODE_LIST ? arguments_from(service, key, node, 0) :
					      read_words(service, key, node);
}

static bool is_empty(const json_t *arguments)
{
	return arguments && json_array_size(arguments) == 0;
}

static void import_directory(struct compose_service *service)
{
	const struct yaml_node *node = service->node;
	owned(char) directory = get_text(service, node, "working_dir");

	if (directory && *directory == '/')
		set_if_valid(service, "workdir", json_text(directory),
			     yaml_node_key_position(node, "working_dir"));
	else if (directory)
		add_note(service, yaml_node_key_position(node, "working_dir"),
			 "'working_dir' is left out: it is not absolute");
}

void import_commands(struct compose_service *service)
{
	const struct yaml_node *node = service->node;
	owned(json) entrypoint = read_command(service, "entrypoint");
	owned(json) command = read_command(service, "command");
	bool expands = arguments_name_secret(entrypoint) || arguments_name_secret(command);

	if (!expands) {
		arguments_unescape(entrypoint);
		arguments_unescape(command);
	}
	/* An empty entrypoint removes the image's, so that the command is all that runs. */
	if (is_empty(entrypoint) && command) {
		json_decref(entrypoint);
		entrypoint = take(command);
	}
	/* To Docker an empty command is none: only an entrypoint drops the image's. */
	if (is_empty(command))
		json_decref(take(command));
	set_if_valid(service, "entrypoint", take(entrypoint),
		     yaml_node_key_position(node, "entrypoint"));
	set_if_valid(service, "command", take(command), yaml_node_key_position(node, "command"));
	if (expands)
		json_object_set_new(service->json, "expand", json_true());
	import_directory(service);
}
