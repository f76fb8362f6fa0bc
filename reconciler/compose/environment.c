#include "compose/environment.h"

#include <string.h>

#include "base/text.h"
#include "compose/variables.h"
#include "spec/yaml/limits.h"

/* `environment` in either of its forms. */
struct env_entries {
	struct env_entry {
		char *name;
		struct yaml_node *value; /* "$NAME" where it is passed through */
	} * items;
	size_t count;
};

static void env_entries_release(struct env_entries *entries)
{
	list_each (entry, entries) {
		free(entry->name);
		yaml_node_free(entry->value);
	}
	free(entries->items);
}

/* Takes the name. */
static void add_entry(struct env_entries *entries, char *name, const char *text, struct position at)
{
	struct yaml_node *value = yaml_node_new(YAML_NODE_SCALAR, at);

	value->text = text ? text_copy(text) : text_format("${%s}", name);
	*list_add(entries) = (struct env_entry){ name, value };
}

static void read_entries(const struct yaml_node *environment, struct env_entries *entries)
{
	scoped(strings) names = { 0 };

	if (!environment)
		return;
	keys_in_order(environment, &names);
	list_each (name, &names) {
		const struct yaml_node *value = yaml_node_get(environment, *name);

		if (value)
			*list_add(entries) = (struct env_entry){ text_copy(*name),
								 yaml_node_ref(value) };
		else
			add_entry(entries, text_copy(*name), NULL,
				  yaml_node_key_position(environment, *name));
	}
	list_each (item, &environment->list) {
		const char *text = (*item)->text;
		size_t length = text ? strcspn(text, "=") : 0;

		if (text)
			add_entry(entries, text_slice(text, length),
				  text[length] ? text + length + 1 : NULL, (*item)->at);
		else
			*list_add(entries) = (struct env_entry){ text_copy("-"),
								 yaml_node_ref(*item) };
	}
}

void survey_environment(const struct compose_service *service)
{
	scoped(env_entries) entries = { 0 };

	read_entries(yaml_node_get(service->node, "environment"), &entries);
	list_each (entry, &entries) {
		if (entry->value->text && is_just_variable(entry->value->text, entry->name))
			pairs_set(&service->import->secret_origins, entry->name, entry->name);
		else
			pairs_set(&service->import->variables, entry->name, "");
	}
}

/* Fills `moved`, which maps each secret's path under Compose to its path under Paddock. */
static void import_secrets(const struct compose_service *service, struct pairs *moved)
{
	const struct yaml_node *secrets = get_of_kind(service, service->node, "secrets",
						      YAML_NODE_LIST);

	if (!secrets)
		return;
	list_each (item, &secrets->list) {
		const struct yaml_node *named = yaml_node_get(*item, "source");
		owned(char) source = substitute(service, "secrets", named ? named : *item,
						DIALECT_PLAIN);
		owned(char) target = get_text(service, *item, "target");
		owned(char) name = source ? declare_secret(service, source, (*item)->at) : NULL;
		const char *file = target ? target : source;

		if (!name)
			continue;

		owned(char) old = text_format("%s%s", *file == '/' ? "" : "/run/secrets/", file);

		pairs_setf(moved, old, "/run/paddock/secrets/%s", name);
		add_note(service, (*item)->at, "%.100s is now %s; only 'environment' follows that",
			 old, pairs_get(moved, old));
	}
}

static void import_entry(const struct compose_service *service, const struct env_entry *entry,
			 const struct pairs *moved, json_t *env)
{
	owned(char) value = substitute(service, entry->name, entry->value, DIALECT_ENV);

	/*
	 * A variable that only passes a secret through needs no entry, since secrets are in the
	 * environment already.
	 */
	if (!value || pairs_get(&service->import->secrets, entry->name))
		return;

	const char *path = pairs_get(moved, value);
	owned(json) one = json_pack("{so}", entry->name, json_text(path ? path : value));

	if (json_object_size(env) == LIMIT_KEYS)
		add_note(service, entry->value->at, "'%.60s' is left out: it is one too many",
			 entry->name);
	else if (is_valid_value(service, "env", one, entry->value->at))
		json_object_update(env, one);
}

void import_environment(struct compose_service *service)
{
	const struct yaml_node *environment = yaml_node_get(service->node, "environment");
	scoped(env_entries) entries = { 0 };
	scoped(pairs) moved = { 0 };
	owned(json) env = json_object();

	if (environment && environment->kind == YAML_NODE_SCALAR)
		get_of_kind(service, service->node, "environment", YAML_NODE_MAPPING);
	import_secrets(service, &moved);
	read_entries(environment, &entries);
	list_each (entry, &entries)
		import_entry(service, entry, &moved, env);
	if (json_object_size(env) > 0)
		json_object_set(service->json, "env", env);
}
