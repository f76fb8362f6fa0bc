#include "spec/stack/definition.h"

#include <string.h>

#include "base/text.h"

const char *const service_type_names[] = {
	[SERVICE_WORKER] = "worker",
	[SERVICE_WEB] = "web",
	[SERVICE_STORE] = "store",
	[SERVICE_JOB] = "job",
	[SERVICE_CRON] = "cron",
	[SERVICE_STATIC] = "static",
	NULL,
};

bool stack_is_lasting(const struct stack *stack)
{
	return !stack->parent && !stack->ttl_s;
}

static int compare_to_service(const void *name, const void *service)
{
	return strcmp(name, ((const struct service *)service)->name);
}

const struct service *stack_service(const struct stack *stack, const char *name)
{
	if (!name || stack->services.count == 0)
		return NULL;
	return bsearch(name, stack->services.items, stack->services.count, sizeof(struct service),
		       compare_to_service);
}

bool stack_uses_image(const struct stack *stack, const char *reference)
{
	list_each (service, &stack->services)
		if (text_equal(service->image, reference))
			return true;
	return false;
}

void stack_names(const struct stack *declared, struct strings *into)
{
	if (!declared->slices)
		strings_add(into, declared->name);
	for (unsigned slice = 1; slice <= declared->slices; slice++)
		strings_addf(into, "%s-%u", declared->name, slice);
}

const struct secret *stack_secret(const struct stack *stack, const char *name)
{
	list_each (secret, &stack->secrets)
		if (text_equal(secret->name, name))
			return secret;
	return NULL;
}

bool secret_is_granted(const struct secret *secret)
{
	return secret->kind == SECRET_HOST || secret->kind == SECRET_OPTIONAL ||
	       secret->kind == SECRET_AGE;
}

void stack_root_services(const struct stack *stack, struct strings *into)
{
	list_each (service, &stack->services)
		if (service->root)
			strings_add(into, service->name);
}

void stack_stub_root_services(struct stack *stub, struct strings *names)
{
	strings_sort(names);
	list_each (name, names)
		*list_add(&stub->services) = (struct service){ text_copy(*name), .root = true };
}

bool service_keeps_running(const struct service *service)
{
	return service->type != SERVICE_JOB && service->type != SERVICE_CRON;
}

bool service_overlaps(const struct service *service)
{
	return service->type == SERVICE_STATIC || service->deploy == DEPLOY_OVERLAP;
}

bool service_is_forwarded(const struct service *service)
{
	list_each (extra, &service->ports)
		if (extra->publish.on)
			return true;
	return service->publish.on || service->allow.count > 0 || service_overlaps(service);
}

bool service_has_secret(const struct service *service, const char *name)
{
	return !service || !service->secrets.listed ||
	       strings_contain(&service->secrets.names, name);
}

bool service_is_root(const struct stack *stack, const char *name)
{
	const struct service *service = stack ? stack_service(stack, name) : NULL;

	return service && service->root;
}

const char *service_type_name(enum service_type type)
{
	return service_type_names[type];
}

bool service_has_image(const struct service *service)
{
	return service->image || service->dockerfile.file;
}

const struct source *service_source(const struct stack *stack, const struct service *service)
{
	bool own = service && (service->source.path || service->type == SERVICE_STORE);
	const struct source *source = own ? &service->source : &stack->source;

	return source->path ? source : NULL;
}

void service_environment(const struct stack *stack, const struct service *service,
			 struct pairs *into)
{
	pairs_extend(into, &stack->env);
	if (service)
		pairs_extend(into, &service->env);
}
