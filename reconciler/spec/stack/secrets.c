#include "spec/stack/secrets.h"

#include <string.h>

#include "base/text.h"
#include "spec/fields/forms.h"
#include "spec/stack/env.h"
#include "spec/stack/mounts.h"
#include "spec/stack/secret_line.h"
#include "spec/yaml/limits.h"

#define SECRET_PATTERN "^(?!PORT$)(?!PADDOCK_)[A-Za-z_][A-Za-z0-9_]{0,127}$"

/* Those that a file has as one word. */
static const char *const kinds[] = {
	[SECRET_GENERATE] = "generate", [SECRET_STATE] = "state",	[SECRET_JWT] = "jwt",
	[SECRET_HOST] = "host",		[SECRET_OPTIONAL] = "optional", NULL,
};

const char *secret_kind_name(enum secret_kind kind)
{
	if (kind == SECRET_REQUEST)
		return "request";
	return kind == SECRET_AGE ? "age" : kinds[kind];
}

char *secret_version(const struct secret *secret)
{
	scoped(secret_line) line = { 0 };
	scoped(error) ignored = { 0 };

	if (secret->ciphertext && secret_line_parse(secret->ciphertext, &line, &ignored) == 0)
		return text_format("age %s", line.id);
	return text_copy(secret_kind_name(secret->kind));
}

int secret_check_name(const char *name, struct error *err)
{
	if (text_equal(name, "PORT"))
		return error_set(err, FAULT_INPUT, "variable 'PORT' is reserved: Paddock sets it");
	if (strlen(name) > LIMIT_SECRET_NAME_LENGTH)
		return error_set(err, FAULT_INPUT, "the name of a secret has at most %d characters",
				 LIMIT_SECRET_NAME_LENGTH);
	return env_check_name(name, err);
}

static int refine_name(char **name, struct error *err)
{
	return secret_check_name(*name, err);
}

/* Neither a key nor a value is quoted back, since either may be the secret itself. */
static void read_encrypted(struct report *report, const struct member *member,
			   struct secret *secret)
{
	const struct yaml_node *text = yaml_node_get(member->value, "age");
	scoped(secret_line) line = { 0 };
	scoped(error) err = { 0 };

	if (text && text->kind == YAML_NODE_REFUSED)
		return;
	if (!text || !text->text || member->value->members.count > 1) {
		report_at(report, member->at, "secret '%s' must have only the key 'age', with text",
			  secret->name);
		report_hint(report, "'paddock secret encrypt' prints that text");
	} else if (secret_line_parse(text->text, &line, &err) < 0) {
		error_wrap(&err, "secret '%s'", secret->name);
		report_error(report, text->at, &err);
	} else {
		secret->kind = SECRET_AGE;
		secret->ciphertext = text_copy(text->text);
	}
}

/* Paddock declares such a secret itself when it is given the value, so it is at no line. */
static bool is_from_request(const struct member *member)
{
	return member->at.line == 0 &&
	       text_equal(member->value->text, secret_kind_name(SECRET_REQUEST));
}

static void read_secret(struct report *report, const char *name, const struct member *member,
			struct secrets *secrets)
{
	int kind = text_index(member->value->text, kinds, ARRAY_SIZE(kinds) - 1);
	scoped(error) err = { 0 };

	if (secret_check_name(name, &err) < 0) {
		report_error(report, member->at, &err);
		return;
	}

	struct secret *secret = list_add(secrets);

	/* A bad one is kept too, so that the variables which use it are not reported as well. */
	*secret = (struct secret){ text_copy(name), kind < 0 ? SECRET_GENERATE : kind };
	if (member->value->kind == YAML_NODE_MAPPING) {
		read_encrypted(report, member, secret);
	} else if (is_from_request(member)) {
		secret->kind = SECRET_REQUEST;
	} else if (kind < 0 && member->value->kind != YAML_NODE_REFUSED) {
		/* The text is not quoted back: it may well be the secret itself. */
		report_at(report, member->at,
			  "secret '%s' must be one of generate, state, jwt, host, optional", name);
		report_hint(report,
			    "a value never goes into Git as it is; 'host' reads it from a "
			    "file, and {age: LINE} takes a line from 'paddock secret encrypt'");
	}
}

static void read_secrets(const struct type *type UNUSED, const struct field_context *context,
			 const struct yaml_node *node, void *slot)
{
	if (node->kind != YAML_NODE_MAPPING)
		report_at(context->report, node->at, "%s must be a mapping from names to kinds",
			  context->name);
	else if (node->members.count > LIMIT_SECRETS)
		report_at(context->report, context->at, "%s has %zu secrets; the limit is %d",
			  context->name, node->members.count, LIMIT_SECRETS);
	else
		list_each (entry, &node->members)
			read_secret(context->report, entry->key, entry->value, slot);
}

static json_t *secrets_schema(const struct type *type UNUSED)
{
	const struct type kind = { &form_choice, .names = kinds };

	json_t *encrypted = json_pack("{ss s{s{ss ss}} s[s] sb}", "type", "object", "properties",
				      "age", "type", "string", "pattern", SECRET_LINE_PATTERN,
				      "required", "age", "additionalProperties", false);

	return json_pack("{ss si s{ss} s{s[oo]}}", "type", "object", "maxProperties", LIMIT_SECRETS,
			 "propertyNames", "pattern", SECRET_PATTERN, "additionalProperties",
			 "anyOf", form_choice.schema(&kind), encrypted);
}

static json_t *secrets_to_json(const struct type *type UNUSED, const void *slot)
{
	const struct secrets *secrets = slot;
	json_t *json = secrets->count > 0 ? json_object() : NULL;

	list_each (secret, secrets)
		json_object_set_new(json, secret->name,
				    secret->kind == SECRET_AGE ?
					    json_pack("{ss}", "age", secret->ciphertext) :
					    json_string(secret_kind_name(secret->kind)));
	return json;
}

static void secret_release(struct secret *secret)
{
	free(secret->name);
	free(secret->ciphertext);
}

static void release_secrets(const struct type *type UNUSED, void *slot)
{
	struct secrets *secrets = slot;

	list_each (secret, secrets)
		secret_release(secret);
	free(secrets->items);
}

static const struct form form_secrets = { read_secrets, secrets_to_json, secrets_schema,
					  release_secrets };

const struct type type_secrets = { &form_secrets, .overlay = OVERLAY_KEYS };
const struct type type_secret_names = { &form_set, .refine = refine_name,
					.pattern = SECRET_PATTERN };

static void read_choice(const struct type *type UNUSED, const struct field_context *context,
			const struct yaml_node *node, void *slot)
{
	struct secret_choice *choice = slot;

	choice->listed = true;
	type_read(&type_secret_names, context, node, &choice->names);
}

static json_t *choice_to_json(const struct type *type UNUSED, const void *slot)
{
	const struct secret_choice *choice = slot;

	return choice->listed ? json_from_strings(&choice->names) : NULL;
}

static json_t *choice_schema(const struct type *type UNUSED)
{
	return form_set.schema(&type_secret_names);
}

static void release_choice(const struct type *type UNUSED, void *slot)
{
	strings_release(&((struct secret_choice *)slot)->names);
}

static const struct form form_secret_choice = { read_choice, choice_to_json, choice_schema,
						release_choice };

const struct type type_secret_choice = { &form_secret_choice };

/* Adds, as keys, all that a ${NAME} in the service's (NULL: the stack's) variables may name. */
static void list_known_names(const struct stack *stack, const struct service *service,
			     struct pairs *names)
{
	env_list_own_variables(stack, names);
	list_each (secret, &stack->secrets)
		if (service_has_secret(service, secret->name))
			pairs_set(names, secret->name, "");
}

static void report_unknown(struct report *report, struct position at, const char *variable,
			   const char *name)
{
	if (text_after(name, "PADDOCK_URL_"))
		report_at(report, at,
			  "variable '%s' uses '${%s}', but no such service is published", variable,
			  name);
	else if (text_after(name, "PADDOCK_"))
		report_at(report, at, "variable '%s' uses '${%s}', which Paddock does not set",
			  variable, name);
	else
		report_at(report, at, "variable '%s' uses '${%s}', but there is no such secret",
			  variable, name);
	report_hint(report, "write '$${%s}' for that text itself", name);
}

static void check_variables(struct report *report, const struct yaml_node *owner,
			    const struct pairs *env, const struct stack *stack)
{
	if (env->count == 0)
		return;

	owned(yaml_node) written = env_as_mapping(yaml_node_get(owner, "env"));
	scoped(pairs) known = { 0 };

	list_known_names(stack, NULL, &known);
	list_each (variable, env) {
		owned(char) missing = env_missing_name(variable->value, &known);
		const struct yaml_node *value = yaml_node_get(written, variable->key);
		struct position at = value ? value->at : written->at;

		if (stack_secret(stack, variable->key)) {
			report_at(report, at, "'%s' is both a variable and a secret",
				  variable->key);
			report_hint(report, "each secret is in the environment already");
		} else if (missing) {
			report_unknown(report, at, variable->key, missing);
		}
	}
}

/* A secret that the service does not list must not reach it through a variable either. */
static void check_choice(struct report *report, struct position at, const struct stack *stack,
			 const struct service *service)
{
	scoped(pairs) known = { 0 };
	scoped(pairs) env = { 0 };

	list_each (name, &service->secrets.names)
		if (!stack_secret(stack, *name))
			report_at(report, at,
				  "service '%s' lists '%s', which is no secret of this stack",
				  service->name, *name);
	list_known_names(stack, service, &known);
	service_environment(stack, service, &env);
	list_each (variable, &env) {
		owned(char) missing = env_missing_name(variable->value, &known);

		if (!missing || !stack_secret(stack, missing))
			continue;
		report_at(report, at,
			  "service '%s' does not list secret '%s', which its variable '%s' uses",
			  service->name, missing, variable->key);
		report_hint(report,
			    "list it, or set the variable only for the services that need it");
	}
}

void secrets_check_env(struct report *report, const struct yaml_node *root,
		       const struct stack *stack)
{
	check_variables(report, root, &stack->env, stack);
	list_each (service, &stack->services) {
		const struct yaml_node *own = yaml_node_get(yaml_node_get(root, "services"),
							    service->name);

		check_variables(report, own, &service->env, stack);
		if (service->secrets.listed)
			check_choice(report, yaml_node_key_position(own, "secrets"), stack,
				     service);
	}
}

static void drop_unresolved(struct pairs *env, const struct pairs *known)
{
	for (size_t i = env->count; i-- > 0;) {
		owned(char) missing = env_missing_name(env->items[i].value, known);
		owned(char) name = text_copy(env->items[i].key);

		if (missing)
			pairs_remove(env, name);
	}
}

void secrets_drop_unresolved_env(struct stack *draft)
{
	scoped(pairs) known = { 0 };

	list_known_names(draft, NULL, &known);
	drop_unresolved(&draft->env, &known);
	drop_unresolved(&draft->build.env, &known);
	list_each (service, &draft->services) {
		drop_unresolved(&service->env, &known);
		drop_unresolved(&service->build.env, &known);
	}
}

void secrets_drop(struct stack *draft, const char *name)
{
	owned(char) key = text_copy(name);

	list_each (secret, &draft->secrets) {
		if (!text_equal(secret->name, key))
			continue;
		secret_release(secret);
		draft->secrets.count--;
		memmove(secret, secret + 1,
			(size_t)(draft->secrets.items + draft->secrets.count - secret) *
				sizeof(*secret));
		break;
	}
	strings_remove(&draft->build.secrets, key);
	list_each (service, &draft->services) {
		strings_remove(&service->secrets.names, key);
		strings_remove(&service->build.secrets, key);
		mounts_drop_secret(&service->mounts, key);
	}
	secrets_drop_unresolved_env(draft);
}
