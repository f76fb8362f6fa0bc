#include "spec/stack/cross_checks.h"

#include "base/buffer.h"
#include "base/text.h"
#include "spec/stack/address_checks.h"
#include "spec/stack/image.h"
#include "spec/stack/mounts.h"
#include "spec/yaml/limits.h"

struct checker {
	struct report *report;
	const struct yaml_node *root;
	const struct stack *stack;

	/* The walk along `after`. */
	const struct service *path[LIMIT_SERVICES];
	size_t depth;
	bool visited[LIMIT_SERVICES];
};

static void report_unknown(const struct checker *checker, const struct service *service,
			   const char *name)
{
	scoped(strings) others = { 0 };

	report_at(checker->report, service_key_position(checker->root, service, "after"),
		  "service '%.60s' is after '%s', which is no service of this stack", service->name,
		  name);
	if (checker->report->count > LIMIT_PROBLEMS)
		return;
	list_each (other, &checker->stack->services)
		if (other != service)
			strings_add(&others, other->name);
	report_suggest(checker->report, name, &others);
}

/* Reports the cycle if the service is on the path that led to it. */
static void check_cycle(const struct checker *checker, const struct service *service)
{
	scoped(buffer) cycle = { 0 };

	for (size_t i = 0; i < checker->depth && checker->report->count <= LIMIT_PROBLEMS; i++)
		if (cycle.size > 0 || checker->path[i] == service)
			buffer_printf(&cycle, "%.60s -> ", checker->path[i]->name);
	if (cycle.size > 0)
		report_at(checker->report, service_key_position(checker->root, service, "after"),
			  "'after' goes round in a cycle: %s%s", cycle.data, service->name);
}

static void follow_after(struct checker *checker, const struct service *service)
{
	bool *visited = &checker->visited[service - checker->stack->services.items];

	if (*visited) {
		check_cycle(checker, service);
		return;
	}
	*visited = true;
	checker->path[checker->depth++] = service;
	list_each (name, &service->after) {
		const struct service *earlier = stack_service(checker->stack, *name);

		if (earlier)
			follow_after(checker, earlier);
		else
			report_unknown(checker, service, *name);
	}
	checker->depth--;
}

/* This looks at what is written, since a `source` that was refused has been reported already. */
static bool has_source(const struct checker *checker, const struct service *service)
{
	const struct yaml_node *own = yaml_node_get(yaml_node_get(checker->root, "services"),
						    service->name);

	return yaml_node_get(own, "source") ||
	       (service->type != SERVICE_STORE && yaml_node_get(checker->root, "source"));
}

/* A relative `workdir` is below /src, so it needs a source. */
static void check_workdir(const struct checker *checker, const struct service *service)
{
	const struct yaml_node *own = yaml_node_get(yaml_node_get(checker->root, "services"),
						    service->name);
	bool relative = service->workdir ?
				service->workdir[0] != '/' :
				service->type == SERVICE_STATIC && !yaml_node_get(own, "workdir");

	if (!relative || has_source(checker, service))
		return;
	report_at(checker->report, service_key_position(checker->root, service, "workdir"),
		  "service '%s' %s /src, but has no 'source'", service->name,
		  service->type == SERVICE_STATIC ? "serves files from" : "works in");
	report_hint(checker->report, "give it a 'source', or an absolute 'workdir'");
}

static void check_mounts(const struct checker *checker, const struct service *service)
{
	struct position at = service_key_position(checker->root, service, "mounts");

	list_each (mount, &service->mounts) {
		const char *secret = mount_secret(mount->from);

		if (mount_below(mount->from, "src") && !has_source(checker, service))
			report_at(checker->report, at,
				  "service '%s' mounts '%.60s', but has no 'source'", service->name,
				  mount->from);
		if (secret && !stack_secret(checker->stack, secret))
			report_at(
				checker->report, at,
				"service '%s' mounts secret '%.60s', which the stack does not declare",
				service->name, secret);
	}
}

static void check_capacity(const struct checker *checker, const struct service *service)
{
	for (enum resource resource = 0; resource < RESOURCE_COUNT; resource++) {
		int64_t own = capacity_get(&service->capacity, resource);
		int64_t whole = capacity_get(&checker->stack->capacity, resource);

		if (!whole || own <= whole)
			continue;

		owned(char) asked = resource_format(resource, own);
		owned(char) allowed = resource_format(resource, whole);

		report_at(checker->report, service_key_position(checker->root, service, "capacity"),
			  "service '%s' asks for %s %s, but its stack has %s", service->name,
			  resource_name(resource), asked, allowed);
	}
}

void cross_check_services(const struct field_context *context, const struct yaml_node *root,
			  const struct stack *stack)
{
	struct checker checker = { .report = context->report, .root = root, .stack = stack };

	address_checks_run(context, root, stack);
	list_each (service, &stack->services) {
		follow_after(&checker, service);
		check_capacity(&checker, service);
		if (context->partial)
			continue;
		check_workdir(&checker, service);
		check_mounts(&checker, service);
	}
}
