#include "front/sites.h"

#include "base/text.h"
#include "model/desired.h"
#include "model/record.h"
#include "spec/host/config.h"
#include "spec/host/url_pattern.h"
#include "spec/stack/audience.h"
#include "spec/stack/domains.h"
#include "spec/stack/ports.h"

/* One stack, with every release of it that may be serving, or about to. Any may be NULL. */
struct versions {
	const char *name;
	const struct release *fallback, *recorded, *desired;
};

/* The host name that the pattern gives a port, for the caller to free; or NULL. */
static char *pattern_name(const struct config *config, const char *stack, const char *port)
{
	const char *pattern = config->limits.url;
	owned(char) url = pattern ? url_expand(pattern, stack, port) : NULL;

	return url_host_name(url);
}

struct site *site_new(const struct config *config, const char *name, const char *stack,
		      const char *port)
{
	owned(char) usual = pattern_name(config, stack, port);
	struct site *site = xalloc(sizeof(*site));

	*site = (struct site){ .name = text_copy(name),
			       .url = config_front_url(config, name),
			       .stack = text_copy(stack),
			       .service = text_copy(port),
			       .port = text_copy(port),
			       .is_domain = !text_equal(name, usual) };
	return site;
}

void site_free(struct site *site)
{
	if (!site)
		return;
	free(site->name);
	free(site->url);
	free(site->stack);
	free(site->service);
	free(site->port);
	free(site);
}

static struct versions versions_of(const struct site_sources *sources, const char *stack)
{
	const struct record *record = map_get(sources->records, stack);
	const struct desired *desired = sources->desired;

	return (struct versions){ stack, record ? record->fallback : NULL,
				  record ? record->release : NULL,
				  desired ? map_get(&desired->releases, stack) : NULL };
}

static bool is_temporary(const struct release *release)
{
	return release && (release->spec->ttl_s || release->spec->parent);
}

static bool is_private(const struct release *release)
{
	return release && stack_is_private(release->spec);
}

/* The strictest release decides. Only one that Git declares can open a site that was private. */
static void set_gate(const struct site_sources *sources, struct site *site)
{
	const struct versions stack = versions_of(sources, site->stack);
	const struct site *before = stack.desired ? NULL : map_get(sources->previous, site->name);

	site->is_private = is_private(stack.fallback) || is_private(stack.recorded) ||
			   is_private(stack.desired) || (before && before->is_private);
	site->is_temporary = is_temporary(stack.fallback) || is_temporary(stack.recorded) ||
			     is_temporary(stack.desired) || (before && before->is_temporary);
}

/* The first to ask for a name gets it. */
static void add_site(const struct site_sources *sources, const char *name, const char *stack,
		     const char *port, const char *service, struct map *sites)
{
	if (!name || map_get(sites, name) || text_equal(name, sources->config->limits.console_name))
		return;

	struct site *site = site_new(sources->config, name, stack, port);

	text_set(&site->service, service);
	set_gate(sources, site);
	map_put(sites, name, site);
}

static void add_ports(const struct site_sources *sources, const char *stack,
		      const struct release *release, struct map *sites)
{
	scoped(service_ports) ports = { 0 };

	if (release)
		service_ports_of_stack(&ports, release->spec);
	list_each (port, &ports) {
		owned(char) name = pattern_name(sources->config, stack, port->name);

		if (port->publish.on)
			add_site(sources, name, stack, port->name, port->service->name, sites);
	}
}

static void add_pattern_sites(const struct site_sources *sources, const struct versions *stack,
			      struct map *sites)
{
	add_ports(sources, stack->name, stack->recorded, sites);
	add_ports(sources, stack->name, stack->fallback, sites);
	if (!release_equal(stack->desired, stack->recorded))
		add_ports(sources, stack->name, stack->desired, sites);
}

/* A domain that moves to another service stays with the old one until the update has succeeded. */
static const char *target_of(const struct versions *stack, const char *domain,
			     const struct service *given)
{
	const struct release *running[] = { stack->fallback, stack->recorded };

	for (size_t i = 0; i < ARRAY_SIZE(running); i++) {
		const struct service *service = running[i] ?
							domain_service(running[i]->spec, domain) :
							NULL;

		if (service)
			return service->name;
	}
	return given->name;
}

/* Adds the domains that `giver` has. None leads to a temporary stack that has the same name. */
static void add_domains(const struct site_sources *sources, const struct versions *stack,
			const struct release *giver, struct map *sites)
{
	if (!giver || is_temporary(giver) || is_temporary(stack->recorded))
		return;
	list_each (service, &giver->spec->services) {
		list_each (domain, &service->domains) {
			const char *target = target_of(stack, *domain, service);

			add_site(sources, *domain, stack->name, target, target, sites);
		}
	}
}

static void add_declared_domains(const struct site_sources *sources, const struct versions *stack,
				 struct map *sites)
{
	add_domains(sources, stack, stack->desired, sites);
}

/* A record's own domains count only while Git cannot tell whether the stack still has them. */
static void add_recorded_domains(const struct site_sources *sources, const struct versions *stack,
				 struct map *sites)
{
	if (!stack->desired && !sources->awaits_git &&
	    !desired_is_complete(sources->desired, &stack->recorded->terms.origin))
		add_domains(sources, stack, stack->recorded, sites);
}

static void keep_previous(const struct site_sources *sources, struct map *sites)
{
	list_each (entry, sources->previous) {
		const struct site *site = entry->value;

		add_site(sources, site->name, site->stack, site->port, site->service, sites);
	}
}

typedef void stack_visitor(const struct site_sources *sources, const struct versions *stack,
			   struct map *sites);

/* Visits every stack that has a record or is declared, once. */
static void visit_stacks(const struct site_sources *sources, stack_visitor *visit,
			 struct map *sites)
{
	list_each (entry, sources->records) {
		const struct versions stack = versions_of(sources, entry->key);

		if (!record_is_removed(entry->value))
			visit(sources, &stack, sites);
	}
	if (!sources->desired)
		return;
	list_each (entry, &sources->desired->releases) {
		const struct versions stack = versions_of(sources, entry->key);

		if (!stack.recorded)
			visit(sources, &stack, sites);
	}
}

void sites_collect(const struct site_sources *sources, struct map *sites)
{
	visit_stacks(sources, add_pattern_sites, sites);
	visit_stacks(sources, add_declared_domains, sites);
	if (!sources->desired)
		keep_previous(sources, sites);
	visit_stacks(sources, add_recorded_domains, sites);
}
