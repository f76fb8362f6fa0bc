#include "spec/stack/build.h"

#include "base/text.h"
#include "spec/fields/forms.h"
#include "spec/stack/cross_checks.h"
#include "spec/stack/egress.h"
#include "spec/stack/env.h"
#include "spec/stack/image.h"
#include "spec/stack/secrets.h"
#include "spec/stack/sources.h"

enum { DEFAULT_TIMEOUT_S = 15 * 60, DAY_S = 24 * 3600 };

static const char *why_unavailable(const char *name)
{
	if (text_equal(name, "PORT") || text_after(name, "PADDOCK_"))
		return "Paddock's variables cannot be used in a build's env";
	return "the build's 'secrets' does not list it";
}

static void finish_build(const struct field_context *context, const struct yaml_node *node,
			 void *object)
{
	struct build *build = object;
	scoped(pairs) known = { 0 };

	list_each (name, &build->secrets)
		pairs_set(&known, *name, "");
	list_each (variable, &build->env) {
		owned(char) name = env_missing_name(variable->value, &known);

		if (!name)
			continue;
		report_at(context->report, yaml_node_key_position(node, "env"),
			  "variable '%s' uses '${%s}', but %s", variable->key, name,
			  why_unavailable(name));
		report_hint(context->report, "write '$${%s}' for that text itself", name);
	}
	if (!build->timeout_s)
		build->timeout_s = DEFAULT_TIMEOUT_S;
}

static const struct type type_timeout = { &form_duration, .min = 1, .max = DAY_S };

#define AT(member) offsetof(struct build, member)

static const struct field fields[] = {
	{ "command", &type_command, AT(command), 0,
	  "What to run in /src: text for /bin/sh -c, or a list that is the arguments as written." },
	{ "env", &type_env, AT(env), 0, "Its variables. It has none of the stack's." },
	{ "egress", &type_egress, AT(egress), 0,
	  "What it may reach through its proxy, as host:port. The default is nothing." },
	{ "secrets", &type_secret_names, AT(secrets), 0, "The stack's secrets that it gets." },
	{ "timeout", &type_timeout, AT(timeout_s), 0, "How long it may take. The default is 15m." },
	{ 0 },
};

static const struct foreign_key foreign[] = {
	{ "args", "Paddock calls it 'env'" },
	{ "context", "a build works on the 'source'" },
	{ "dockerfile", "'dockerfile' is a key of the service" },
	{ 0 },
};

const struct type type_build = { &form_object, .fields = fields, .foreign = foreign,
				 .finish = finish_build, .overlay = OVERLAY_KEYS };

static bool is_given(const struct build *build)
{
	return build->command.argv.count > 0;
}

/* Every `build` that was written has a timeout, if only the default. */
static bool is_written(const struct build *build)
{
	return build->timeout_s > 0;
}

bool service_has_dockerfile(const struct service *service)
{
	return service && service->dockerfile.file;
}

static bool stack_has_dockerfile(const struct stack *stack)
{
	list_each (service, &stack->services)
		if (service_has_dockerfile(service))
			return true;
	return false;
}

/* `owner` is the mapping that has the key. */
static void check_build(struct report *report, const struct yaml_node *owner,
			const struct stack *stack, const struct build *build, bool for_dockerfile)
{
	const struct yaml_node *node = yaml_node_get(owner, "build");

	if (!node)
		return;
	if (!yaml_node_get(node, "command") && !for_dockerfile) {
		report_at(report, yaml_node_key_position(owner, "build"),
			  "'build' needs 'command'");
	} else if (!yaml_node_get(node, "command") && build->env.count > 0) {
		report_at(report, yaml_node_key_position(node, "env"),
			  "'build' has an 'env', but no 'command'");
		report_hint(report, "a Dockerfile takes its values from 'dockerfile.args'");
	}
	list_each (name, &build->secrets)
		if (!stack_secret(stack, *name))
			report_at(report, yaml_node_key_position(node, "secrets"),
				  "'build' lists secret '%s', which the stack does not declare",
				  *name);
}

static void check_service(struct report *report, const struct yaml_node *root,
			  const struct stack *stack, const struct service *service)
{
	const struct yaml_node *own = yaml_node_get(yaml_node_get(root, "services"), service->name);
	const char *key = service_has_dockerfile(service) ? "dockerfile" : "build";
	bool inherits = yaml_node_get(root, "source") && service->type != SERVICE_STORE;

	check_build(report, own, stack, &service->build, service_has_dockerfile(service));
	if (service_has_dockerfile(service) && is_given(&service->build))
		report_at(report, service_key_position(root, service, "build"),
			  "service '%s' has both a 'dockerfile' and a 'build.command'",
			  service->name);
	if ((service_has_dockerfile(service) || is_given(&service->build)) && !inherits &&
	    !yaml_node_get(own, "source"))
		report_at(report, service_key_position(root, service, key),
			  "service '%s' has a '%s', but no 'source'", service->name, key);
}

void build_check_sources(struct report *report, const struct yaml_node *root,
			 const struct stack *stack)
{
	check_build(report, root, stack, &stack->build, stack_has_dockerfile(stack));
	if (is_given(&stack->build) && !yaml_node_get(root, "source"))
		report_at(report, yaml_node_key_position(root, "build"),
			  "the stack has a 'build', but no 'source'");
	list_each (service, &stack->services)
		check_service(report, root, stack, service);
}

const struct build *service_build(const struct stack *stack, const struct service *service)
{
	if (service_has_dockerfile(service))
		return NULL;
	if (service && is_given(&service->build))
		return &service->build;
	if (is_given(&stack->build) &&
	    source_equal(service_source(stack, service), service_source(stack, NULL)))
		return &stack->build;
	return NULL;
}

bool service_sees_source(const struct stack *stack, const struct service *service)
{
	return service_source(stack, service) && !service_has_dockerfile(service) &&
	       !service_mounts_in(service, "/src");
}

const struct build *build_settings(const struct stack *stack, const struct service *service)
{
	static const struct build unwritten = { .timeout_s = DEFAULT_TIMEOUT_S };

	if (!service_has_dockerfile(service))
		return service_build(stack, service);
	if (is_written(&service->build))
		return &service->build;
	return is_written(&stack->build) ? &stack->build : &unwritten;
}

bool stack_has_build(const struct stack *stack)
{
	list_each (service, &stack->services)
		if (is_given(&service->build))
			return true;
	return is_given(&stack->build) || stack_has_dockerfile(stack);
}

static void add_egress(const struct build *build, struct strings *into)
{
	list_each (entry, &build->egress)
		strings_add_once(into, *entry);
}

void stack_build_egress(const struct stack *stack, struct strings *into)
{
	add_egress(&stack->build, into);
	list_each (service, &stack->services)
		add_egress(&service->build, into);
}
