#include "spec/stack/env.h"

#include <ctype.h>
#include <string.h>

#include "base/buffer.h"
#include "base/text.h"
#include "spec/fields/forms.h"
#include "spec/stack/ports.h"
#include "spec/yaml/limits.h"

#define GATEWAY_PREFIX "PADDOCK_GATEWAY_"

/* The length of the variable's name that the text starts with, or 0. */
static size_t name_length(const char *text)
{
	if (*text >= '0' && *text <= '9')
		return 0;
	return strspn(text, "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_");
}

/* The NAME if the text starts with ${NAME}, for the caller to free; or NULL. */
static char *reference_at(const char *text)
{
	const char *name = text_after(text, "${");
	size_t length = name ? name_length(name) : 0;

	return length > 0 && name[length] == '}' ? text_slice(name, length) : NULL;
}

static int check_name_with(const char *name, const char *signs, const char *hint, struct error *err)
{
	const char *rest = name + name_length(name);

	while (rest > name && *rest && (isalnum((unsigned char)*rest) || strchr(signs, *rest)))
		rest++;
	if (!*name || *rest) {
		error_set(err, FAULT_INPUT, "'%.60s' is not a valid name for a variable", name);
		return error_hint(err, "%s", hint);
	}
	if (text_after(name, "PADDOCK_"))
		return error_set(err, FAULT_INPUT,
				 "variable '%s' is reserved: Paddock sets PADDOCK_*", name);
	return 0;
}

int env_check_name(const char *name, struct error *err)
{
	return check_name_with(name, "_", "use letters, digits and '_', and no digit first", err);
}

/* Nothing refers to a variable of `env`, so its name may also hold dots and dashes. */
static int check_name(struct report *report, struct position at, const char *name)
{
	static const char hint[] =
		"use letters, digits, '_', '.' and '-', and a letter or '_' first";
	scoped(error) err = { 0 };

	return check_name_with(name, "_.-", hint, &err) < 0 ? report_error(report, at, &err) : 0;
}

static void add_variable(struct report *report, struct position at, const char *name,
			 const char *value, struct pairs *env)
{
	if (strlen(name) + strlen(value) > LIMIT_ARGUMENT_BYTES)
		report_at(report, at, "variable '%.60s' passes the limit of %d bytes", name,
			  LIMIT_ARGUMENT_BYTES);
	else
		pairs_set(env, name, value);
}

static void read_member(struct report *report, const char *name, const struct member *member,
			struct pairs *env)
{
	owned(char) called = text_format("variable '%s'", name);
	struct field_context context = { report, called, member->at };

	if (check_name(report, member->at, name) == 0 && field_text(&context, member->value))
		add_variable(report, member->value->at, name, member->value->text, env);
}

/* `seen` maps each name so far to its item. */
static void read_item(const struct field_context *context, struct yaml_node *item, struct map *seen,
		      struct pairs *env)
{
	const char *equals = item->text ? strchr(item->text, '=') : NULL;
	struct report *report = context->report;

	if (item->kind == YAML_NODE_REFUSED)
		return;
	if (!equals) {
		report_at(report, item->at, "each item of %s must be NAME=VALUE", context->name);
		report_hint(report, item->text ? "nothing is taken from the host's environment" :
						 "quote text that holds ': '");
		return;
	}

	owned(char) name = text_slice(item->text, (size_t)(equals - item->text));
	const struct yaml_node *first = map_put(seen, name, item);

	if (first)
		report_at(report, item->at, "variable '%s' appears twice, on lines %u and %u", name,
			  first->at.line, item->at.line);
	else if (check_name(report, item->at, name) == 0)
		add_variable(report, item->at, name, equals + 1, env);
}

static void read_env(const struct type *type UNUSED, const struct field_context *context,
		     const struct yaml_node *node, void *slot)
{
	scoped(map) seen = { 0 };

	/* The text is not quoted back: it may well be a password. */
	if (node->kind == YAML_NODE_SCALAR) {
		report_at(context->report, node->at, "%s must be a mapping or a list of NAME=VALUE",
			  context->name);
		return;
	}
	if (node->list.count > LIMIT_KEYS) {
		report_at(context->report, node->at, "%s passes the limit of %d variables",
			  context->name, LIMIT_KEYS);
		return;
	}
	list_each (entry, &node->members)
		read_member(context->report, entry->key, entry->value, slot);
	list_each (item, &node->list)
		read_item(context, *item, &seen, slot);
}

static json_t *env_schema(const struct type *type UNUSED)
{
	return json_pack("{s[ss] s{ss} s{s[sss]} s{ss ss}}", "type", "object", "array",
			 "propertyNames", "pattern", VARIABLE_PATTERN "$", "additionalProperties",
			 "type", "string", "number", "boolean", "items", "type", "string",
			 "pattern", VARIABLE_PATTERN "=");
}

static const struct form form_env = { read_env, pairs_slot_to_json, env_schema,
				      pairs_slot_release };

const struct type type_env = { &form_env, .overlay = OVERLAY_KEYS };

static char *variable_for(const char *prefix, const char *subject)
{
	char *name = text_format("%s%s", prefix, subject);

	for (char *at = name; *at; at++)
		*at = (char)(*at == '-' ? '_' : toupper((unsigned char)*at));
	return name;
}

char *env_url_variable(const char *service)
{
	return variable_for("PADDOCK_URL_", service);
}

char *env_gateway_variable(const char *gateway)
{
	return variable_for(GATEWAY_PREFIX, gateway);
}

static void add_gateway_references(const struct pairs *env, struct pairs *variables)
{
	list_each (variable, env) {
		const char *written = variable->value;

		for (const char *at = written; (at = strstr(at, "${" GATEWAY_PREFIX)); at++) {
			owned(char) name = at == written || at[-1] != '$' ? reference_at(at) : NULL;

			if (name)
				pairs_set(variables, name, "");
		}
	}
}

void env_list_gateway_references(const struct stack *stack, struct pairs *variables)
{
	add_gateway_references(&stack->env, variables);
	list_each (service, &stack->services)
		add_gateway_references(&service->env, variables);
}

void env_list_own_variables(const struct stack *stack, struct pairs *variables)
{
	static const char *const names[] = {
		"PORT",		 "PADDOCK_STACK", "PADDOCK_SERVICE", "PADDOCK_REPLICA",
		"PADDOCK_SLICE", "PADDOCK_SLICES"
	};

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		pairs_set(variables, names[i], "");
	/* A gateway can be withdrawn, and a reference to it is then empty. */
	env_list_gateway_references(stack, variables);

	scoped(service_ports) ports = { 0 };

	service_ports_of_stack(&ports, stack);
	list_each (port, &ports) {
		owned(char) name = port->publish.on ? env_url_variable(port->name) : NULL;

		if (name)
			pairs_set(variables, name, "");
	}
}

char *env_expand(const char *written, const struct pairs *values)
{
	scoped(buffer) value = { 0 };

	for (const char *at = written; *at;) {
		owned(char) name = reference_at(at);
		const char *found = name && values ? pairs_get(values, name) : NULL;

		if (text_after(at, "$${")) {
			buffer_add_text(&value, "${");
			at += strlen("$${");
		} else if (found) {
			buffer_add_text(&value, found);
			at += strlen(name) + strlen("${}");
		} else {
			buffer_add(&value, at++, 1);
		}
	}
	return buffer_take(&value);
}

char *env_missing_name(const char *written, const struct pairs *known)
{
	for (const char *at = written; (at = strstr(at, "${")); at += 2) {
		owned(char) name = at == written || at[-1] != '$' ? reference_at(at) : NULL;

		if (name && !pairs_get(known, name))
			return take(name);
	}
	return NULL;
}

struct yaml_node *env_as_mapping(const struct yaml_node *env)
{
	if (env->kind != YAML_NODE_LIST || env->list.count > LIMIT_KEYS)
		return yaml_node_ref(env);

	owned(yaml_node) mapping = yaml_node_new(YAML_NODE_MAPPING, env->at);

	list_each (item, &env->list) {
		const char *text = (*item)->text, *equals = text ? strchr(text, '=') : NULL;
		owned(char) name = equals ? text_slice(text, (size_t)(equals - text)) : NULL;
		owned(yaml_node) value = yaml_node_new(YAML_NODE_SCALAR, (*item)->at);

		if (!name || map_get(&mapping->members, name))
			return yaml_node_ref(env);
		value->text = text_copy(equals + 1);
		yaml_node_put(mapping, name, value->at, value);
	}
	return take(mapping);
}
