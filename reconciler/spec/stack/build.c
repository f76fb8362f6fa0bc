#include "spec/stack/build.h"

#include "base/text.h"
#include "spec/fields/forms.h"
#include "spec/stack/cross_checks.h"
#include "spec/stack/egress.h"
#include "spec/stack/env.h"
#include "spec/stack/secrets.h"
#include "spec/stack/sources.h"

enum { DEFAULT_TIMEOUT_S = 15 * 60, DAY_S = 24 * 3600 };

static const char *why_unavailable(const char *name)
{
	if (text_equal(name, "PORT") || text_after(name, "PADDOCK_"))
		return "Paddock's variables cannot be used in a build's env";
	return "a build has no secrets";
}

static void finish_build(const struct field_context *context, const struct yaml_node *node,
			 void *object)
{
	struct build *build = object;

	if (!context->partial && !yaml_node_get(node, "command"))
		report_at(context->report, context->at, "%s needs 'command'", context->name);
	list_each (variable, &build->env) {
		owned(char) name = env_missing_name(variable->value, &(struct pairs){ 0 });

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
	{ "dockerfile", "Paddock builds no images; 'command' runs in a copy of the 'source'" },
	{ 0 },
};

const struct type type_build = { &form_object, .fields = fields, .foreign = foreign,
				 .finish = finish_build, .overlay = OVERLAY_KEYS };

static bool is_given(const struct build *build)
{
	return build->command.argv.count > 0;
}

void build_check_sources(struct report *report, const struct yaml_node *root,
			 const struct stack *stack)
{
	bool shared = yaml_node_get(root, "source");

	if (is_given(&stack->build) && !shared)
		report_at(report, yaml_node_key_position(root, "build"),
			  "the stack has a 'build', but no 'source'");
	list_each (service, &stack->services) {
		const struct yaml_node *own = yaml_node_get(yaml_node_get(root, "services"),
							    service->name);
		bool inherits = shared && service->type != SERVICE_STORE;

		if (is_given(&service->build) && !inherits && !yaml_node_get(own, "source"))
			report_at(report, service_key_position(root, service, "build"),
				  "service '%s' has a 'build', but no 'source'", service->name);
	}
}

const struct build *service_build(const struct stack *stack, const struct service *service)
{
	if (service && is_given(&service->build))
		return &service->build;
	if (is_given(&stack->build) &&
	    source_equal(service_source(stack, service), service_source(stack, NULL)))
		return &stack->build;
	return NULL;
}

bool stack_has_build(const struct stack *stack)
{
	list_each (service, &stack->services)
		if (is_given(&service->build))
			return true;
	return is_given(&stack->build);
}

static void add_egress(const struct build *build, struct strings *into)
{
	list_each (entry, &build->egress)
		if (!strings_contain(into, *entry))
			strings_add(into, *entry);
}

void stack_build_egress(const struct stack *stack, struct strings *into)
{
	add_egress(&stack->build, into);
	list_each (service, &stack->services)
		add_egress(&service->build, into);
}
