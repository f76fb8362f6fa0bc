#include "spec/stack/diff.h"

#include "base/digest.h"
#include "base/text.h"
#include "spec/stack/build.h"
#include "spec/stack/document.h"
#include "spec/stack/secrets.h"
#include "spec/stack/service.h"

/* A process reads these keys of the stack only at its start, so a change restarts it. */
static const char *const start_keys[] = { "egress", "gateways", "slices", "control", "etc" };

/* A process has a variable for each, and knows nothing else of them. */
static json_t *gateway_names(const struct stack *stack)
{
	json_t *names = json_array();

	list_each (gateway, &stack->gateways)
		json_array_append_new(names, json_string(gateway->name));
	return names;
}

/* The JSON form of a service, with what it takes from its stack written in. */
static json_t *effective_service(const struct stack *stack, const struct service *service)
{
	struct service effective = *service;
	const struct build *build = service_build(stack, service);
	const struct source *source = service_source(stack, service);
	scoped(pairs) env = { 0 };
	scoped(pairs) secrets = { 0 };

	service_environment(stack, service, &env);
	effective.env = env;
	/* The source's id tells whether another `ref` has other contents. */
	effective.source = source ? (struct source){ source->path, source->repo } :
				    (struct source){ 0 };
	/* A change of the build's `egress` or `timeout` keeps the /src that it has made. */
	if (build)
		effective.build = (struct build){ .command = build->command, .env = build->env };
	if (service_has_dockerfile(service))
		effective.build = (struct build){ 0 };

	json_t *json = type_to_json(&type_service, &effective);

	list_each (secret, &stack->secrets) {
		if (!service_has_secret(service, secret->name))
			continue;

		owned(char) version = secret_version(secret);

		pairs_set(&secrets, secret->name, version);
	}
	json_object_del(json, "secrets");
	if (secrets.count > 0)
		json_object_set_new(json, "secrets", json_from_pairs(&secrets));
	/* A process knows that there is a proxy, but only the proxy has the list. */
	if (stack->egress.count > 0)
		json_object_set_new(json, "egress", json_true());
	if (stack->gateways.count > 0)
		json_object_set_new(json, "gateways", gateway_names(stack));
	if (stack->control)
		json_object_set_new(json, "control", json_true());
	if (stack->etc.count > 0)
		json_object_set_new(json, "etc", json_from_strings(&stack->etc));
	if (stack->slices)
		json_object_set_new(json, "slices", json_integer(stack->slices));
	return json;
}

static void add_member_names(const json_t *object, struct pairs *names)
{
	const char *name = NULL;
	json_t *value = NULL;

	json_object_foreach ((json_t *)object, name, value)
		pairs_set(names, name, "");
}

static bool member_differs(const json_t *before, const json_t *after, const char *key)
{
	const json_t *a = json_object_get(before, key), *b = json_object_get(after, key);

	return (a || b) && !json_equal(a, b);
}

/* Adds "KEY" if it differs, or for a mapping "KEY.MEMBER" for each member that does. */
static void diff_key(const json_t *before, const json_t *after, const char *key,
		     struct strings *keys)
{
	const json_t *a = json_object_get(before, key), *b = json_object_get(after, key);
	scoped(pairs) names = { 0 };

	add_member_names(a, &names);
	add_member_names(b, &names);
	if (names.count == 0 && member_differs(before, after, key))
		strings_add(keys, key);
	list_each (name, &names)
		if (member_differs(a, b, name->key))
			strings_addf(keys, "%s.%s", key, name->key);
}

void service_diff(const struct stack *old_stack, const struct service *old_service,
		  const struct stack *new_stack, const struct service *new_service,
		  struct strings *restarting, struct strings *quiet)
{
	owned(json) before = effective_service(old_stack, old_service);
	owned(json) after = effective_service(new_stack, new_service);

	for (const struct field *field = type_service.fields; field->key; field++)
		diff_key(before, after, field->key,
			 field->flags & FIELD_QUIET ? quiet : restarting);
	for (size_t i = 0; i < ARRAY_SIZE(start_keys); i++)
		diff_key(before, after, start_keys[i], restarting);
}

char *service_digest(const struct stack *stack, const struct service *service)
{
	owned(json) json = effective_service(stack, service);

	for (const struct field *field = type_service.fields; field->key; field++)
		if (field->flags & FIELD_QUIET)
			json_object_del(json, field->key);

	owned(char) text = json_canonical(json);

	return digest_text(text);
}

void stack_diff(const struct stack *old_stack, const struct stack *new_stack, struct strings *keys)
{
	owned(json) before = stack_to_json(old_stack);
	owned(json) after = stack_to_json(new_stack);

	for (const struct field *field = type_stack.fields; field->key; field++)
		if (!text_equal(field->key, "services"))
			diff_key(before, after, field->key, keys);
}
