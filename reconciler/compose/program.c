#include "compose/program.h"

#include <string.h>

#include "base/text.h"
#include "compose/variables.h"

#define BLANKS " \t\r\n"

void import_image(struct compose_service *service, const char *stack)
{
	struct position at = yaml_node_key_position(service->node, "image");
	owned(char) image = get_text(service, service->node, "image");

	if (image && set_if_valid(service, "image", json_text(image), at))
		return;
	/*
	 * Give it a placeholder image, so that its other keys are kept. The placeholder's registry
	 * can never exist.
	 */
	owned(char) written = text_format("%s-%s", stack, service->name);
	owned(char) name = name_from(written);

	text_move(&image, text_format("registry.invalid/%s", name));
	json_object_set_new(service->json, "image", json_text(image));
	add_note(service, yaml_node_get(service->node, "image") ? at : service->at,
		 "it cannot run until you put an image in place of '%s'", image);
}

json_t *arguments_from(const struct compose_service *service, const char *key,
		       const struct yaml_node *list, size_t first)
{
	owned(json) arguments = json_array();

	for (size_t i = first; i < list->list.count; i++) {
		owned(char) text = substitute(service, key, list->list.items[i], DIALECT_PLAIN);

		if (!text)
			return NULL;
		json_array_append_new(arguments, json_text(text));
	}
	return take(arguments);
}

/* Reads up to the first blank outside quotes. Returns where it ended, or NULL inside a quote. */
static const char *read_word(const char *at, struct buffer *word, bool *needs_shell)
{
	char quote = 0;

	for (; *at && (quote || !strchr(BLANKS, *at)); at++) {
		if (*at == '\\' && quote != '\'' && at[1]) {
			buffer_add(word, ++at, 1);
		} else if (*at == quote) {
			quote = 0;
		} else if (!quote && strchr("'\"", *at)) {
			quote = *at;
		} else {
			*needs_shell |= !quote && strchr(";&|<>", *at);
			buffer_add(word, at, 1);
		}
	}
	return quote ? NULL : at;
}

/*
 * Splits a command into words, as Compose does. Left as text, Paddock would give it to a shell,
 * which the image may lack.
 */
static json_t *split_words(const struct compose_service *service, const char *key,
			   const struct yaml_node *node)
{
	owned(char) text = substitute(service, key, node, DIALECT_PLAIN);
	owned(json) words = json_array();
	bool needs_shell = false;

	if (!text)
		return NULL;
	for (const char *at = text + strspn(text, BLANKS); *at; at += strspn(at, BLANKS)) {
		scoped(buffer) word = { 0 };

		at = read_word(at, &word, &needs_shell);
		if (!at) {
			add_note(service, node->at, "'%s' is left out: a quote is not closed", key);
			return NULL;
		}
		json_array_append_new(words, json_text(buffer_text(&word)));
	}
	if (needs_shell)
		add_note(service, node->at,
			 "no shell reads '%s', so each of ; & | < > is passed on as text", key);
	return take(words);
}

static json_t *read_command(const struct compose_service *service, const char *key)
{
	const struct yaml_node *node = yaml_node_get(service->node, key);

	if (!node)
		return NULL;
	return node->kind == YAML_NODE_LIST ? arguments_from(service, key, node, 0) :
					      split_words(service, key, node);
}

static bool is_empty(const json_t *arguments)
{
	return arguments && json_array_size(arguments) == 0;
}

void import_commands(struct compose_service *service)
{
	const struct yaml_node *node = service->node;
	owned(json) entrypoint = read_command(service, "entrypoint");
	owned(json) command = read_command(service, "command");
	owned(char) directory = get_text(service, node, "working_dir");

	/* An empty entrypoint removes the image's, so that the command is all that runs. */
	if (is_empty(entrypoint) && command) {
		json_decref(entrypoint);
		entrypoint = take(command);
	}
	/* An entrypoint drops the image's command already. */
	if (entrypoint && is_empty(command))
		json_decref(take(command));
	set_if_valid(service, "entrypoint", take(entrypoint),
		     yaml_node_key_position(node, "entrypoint"));
	set_if_valid(service, "command", take(command), yaml_node_key_position(node, "command"));

	if (directory && *directory == '/')
		set_if_valid(service, "workdir", json_text(directory),
			     yaml_node_key_position(node, "working_dir"));
	else if (directory)
		add_note(service, yaml_node_key_position(node, "working_dir"),
			 "'working_dir' is left out: it is not absolute");
}

void import_user(struct compose_service *service)
{
	static const char *const roots[] = { "root", "0", "root:root", "0:0", "root:0", "0:root" };
	struct position at = yaml_node_key_position(service->node, "user");
	owned(char) user = get_text(service, service->node, "user");

	if (text_index(user, roots, ARRAY_SIZE(roots)) >= 0)
		set_if_valid(service, "user", json_text("root"), at);
	else if (user)
		add_note(service, at,
			 "'user' is left out: a service runs as the stack's own user, or as root");
}
