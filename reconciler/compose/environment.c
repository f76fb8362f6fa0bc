#include "compose/environment.h"

#include <string.h>
#include <strings.h>

#include "base/text.h"
#include "compose/secrets.h"
#include "compose/variables.h"
#include "spec/yaml/limits.h"

/* Takes the value, and does nothing for NULL. */
static void set_variable(struct compose_service *service, const char *name, char *taken,
			 struct position at)
{
	owned(char) value = taken;
	owned(char) itself = text_format("${%s}", name);

	/* A secret is in the environment under its own name already. */
	if (!value || text_equal(value, itself))
		return;

	owned(json) one = json_object();

	if (strstr(value, "host.docker.internal"))
		add_note(service, at,
			 "'%.60s' names host.docker.internal, which a stack cannot reach", name);
	if (json_object_set_new(one, name, json_text(value)) < 0 ||
	    json_object_size(json_object_get(service->json, "env")) == LIMIT_KEYS)
		add_note(service, at, "'%.60s' is left out: it is one too many", name);
	else if (is_valid_value(service, "env", one, at))
		json_object_update(object_at(service->json, "env"), one);
}

/* Takes `env_file`, or any part of it: a path, a list, or a mapping with `path`. */
static void read_files(struct compose_service *service, const struct yaml_node *node,
		       struct dotenv *scope)
{
	struct project *project = service->import->project;
	const struct yaml_node *named = yaml_node_get(node, "path");
	const struct dotenv *file = NULL;
	scoped(error) err = { 0 };

	list_each (item, &node->list)
		read_files(service, *item, scope);
	if (node->kind == YAML_NODE_LIST)
		return;

	owned(char) written = substitute(service, "env_file", named ? named : node, DIALECT_PATH);
	owned(char) path = written ? inputs_resolve(&project->inputs, node->at.line, written) :
				     NULL;

	note_other_keys(service, node, "path", "required");
	if (!path)
		return;
	if (project_env_file(project, path, &file, &err) == 0)
		dotenv_extend(scope, file);
	else if (err.kind != FAULT_MISSING)
		add_note(service, node->at, "'env_file' is left out: %s", err.text);
	else if (get_flag(service, node, "required", true))
		add_note(service, node->at,
			 "'env_file' is left out: there is no '%.100s'; make it, and import again",
			 written);
}

/* A name without a value passes on the project's variable, or else that of an `env_file`. */
static char *pass_through(struct compose_service *service, const char *name,
			  const struct dotenv *scope, struct position at)
{
	const struct assignment *own = dotenv_find(scope, service->import->project->variables.count,
						   name);
	const struct assignment *set = own ? own : dotenv_find(scope, scope->count, name);

	if (set)
		return substitute_assignment(service, scope, set);

	const char *secret = declare_secret(service,
					    &(struct secret_wish){ name, .optional = true });

	if (!secret)
		add_note(service, at, "'%.60s' is left out: it passes the limits on secrets", name);
	return secret ? text_format("${%s}", secret) : NULL;
}

/* Compose reads an unquoted True or FALSE as a flag, and passes that on in lower case. */
static char *read_value(struct compose_service *service, const char *name,
			const struct yaml_node *value)
{
	if (value->plain && strcasecmp(value->text, "true") == 0)
		return text_copy("true");
	if (value->plain && strcasecmp(value->text, "false") == 0)
		return text_copy("false");
	return substitute(service, name, value, DIALECT_ENV);
}

void import_environment(struct compose_service *service)
{
	const struct dotenv *variables = &service->import->project->variables;
	const struct yaml_node *files = yaml_node_get(service->node, "env_file");
	owned(yaml_node) environment = get_as_mapping(service, service->node, "environment");
	scoped(dotenv) scope = { 0 };
	scoped(strings) names = { 0 };

	dotenv_extend(&scope, variables);
	if (files)
		read_files(service, files, &scope);
	for (size_t i = variables->count; i < scope.count; i++) {
		const struct assignment *set = &scope.items[i];

		if (set == dotenv_find(&scope, scope.count, set->name) &&
		    !map_get(&environment->members, set->name))
			set_variable(service, set->name,
				     substitute_assignment(service, &scope, set),
				     (struct position){ set->line, 1 });
	}
	keys_in_order(environment, &names);
	list_each (name, &names) {
		const struct yaml_node *value = yaml_node_get(environment, *name);
		struct position at = yaml_node_key_position(environment, *name);

		set_variable(service, *name,
			     value ? read_value(service, *name, value) :
				     pass_through(service, *name, &scope, at),
			     at);
	}
}
