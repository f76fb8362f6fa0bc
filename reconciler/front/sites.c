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
	bool is_in_service; /* it has been started, and its removal has not */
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
	struct site *site = xalloc(sizeof(*site));

	*site = (struct site){ .name = text_copy(name),
			       .url = config_front_url(config, name),
			       .stack = text_copy(stack),
			       .service = text_copy(port),
			       .port = text_copy(port) };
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

/* A stack that waits to take the name of one in service, as a child may, does not count yet. */
static struct versions versions_of(const struct site_sources *sources, const char *stack)
{
	const struct record *record = map_get(sources->records, stack);
	const struct desired *desired = sources->desired;
	const struct release *wanted = desired ? map_get(&desired->releases, stack) : NULL;

	if (!record)
		return (struct versions){ stack, .desired = wanted };

	bool is_in_service = record_is_in_service(record);

	if (wanted && is_in_service && !record_is_version_of(record, wanted))
		wanted = NULL;
	return (struct versions){ stack, record->fallback, record->release, wanted, is_in_service };
}

static bool is_temporary(const struct release *release)
{
	return release && !stack_is_lasting(release->spec);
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

	if (before && !text_equal(before->stack, site->stack))
		before = NULL;
	site->is_private = is_private(stack.fallback) || is_private(stack.recorded) ||
			   is_private(stack.desired) || (before && before->is_private);
	site->is_temporary = is_temporary(stack.fallback) || is_temporary(stack.recorded) ||
			     is_temporary(stack.desired) || (before && before->is_temporary);
}

/* The first to ask for a name gets it, and the others get NULL. */
static struct site *add_site(const struct site_sources *sources, const char *name,
			     const char *stack, const char *port, const char *service,
			     struct map *sites)
{
	if (!name || map_get(sites, name) || text_equal(name, sources->config->limits.console_name))
		return NULL;

	struct site *site = site_new(sources->config, name, stack, port);

	text_set(&site->service, service);
	set_gate(sources, site);
	map_put(sites, name, site);
	return site;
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
static const char *target_of(const struct versions *stack, const char *domain, const char *given)
{
	const struct release *running[] = { stack->fallback, stack->recorded };

	for (size_t i = 0; i < ARRAY_SIZE(running); i++) {
		const struct service *service = running[i] ?
							domain_service(running[i]->spec, domain) :
							NULL;

		if (service)
			return service->name;
	}
	return given;
}

/* Returns NULL if the name is taken, or if this stack or this host cannot have it. */
static struct site *add_domain(const struct site_sources *sources, const struct versions *stack,
			       const char *domain, const char *service, struct map *sites)
{
	const char *pattern = sources->config->limits.url;
	const char *target = target_of(stack, domain, service);

	if (is_temporary(stack->recorded) || (pattern && domain_fits_url(domain, pattern)))
		return NULL;

	struct site *site = add_site(sources, domain, stack->name, target, target, sites);

	if (site)
		site->is_domain = true;
	return site;
}

/*
 * While a new stack waits, as it does in a rename, its domain stays with the undeclared stack that
 * serves it. The new stack's `access` applies already.
 */
static void leave_with_incumbent(const struct site_sources *sources, const struct versions *waiting,
				 const char *domain, struct map *sites)
{
	const struct site *before = map_get(sources->previous, domain);

	if (!before)
		return;

	const struct versions incumbent = versions_of(sources, before->stack);

	if (!incumbent.is_in_service || incumbent.desired)
		return;

	struct site *site = add_domain(sources, &incumbent, domain, before->service, sites);

	if (site && is_private(waiting->desired))
		site->is_private = true;
}

static void add_declared_domains(const struct site_sources *sources, const struct versions *stack,
				 struct map *sites)
{
	if (!stack->desired)
		return;
	list_each (service, &stack->desired->spec->services)
		list_each (domain, &service->domains) {
			if (!stack->is_in_service)
				leave_with_incumbent(sources, stack, *domain, sites);
			add_domain(sources, stack, *domain, service->name, sites);
		}
}

/*
 * A stack that Git says nothing of keeps its domains for as long as it has a record. Until Git has
 * been read, every site stays that the host's file still allows.
 */
static void keep_previous(const struct site_sources *sources, struct map *sites)
{
	list_each (entry, sources->previous) {
		const struct site *site = entry->value;
		const struct versions stack = versions_of(sources, site->stack);

		if (site->is_domain && !stack.desired && (stack.recorded || !sources->desired)) {
			add_domain(sources, &stack, site->name, site->service, sites);
		} else if (!site->is_domain && !sources->desired) {
			owned(char) name = pattern_name(sources->config, site->stack, site->port);

			if (text_equal(name, site->name))
				add_site(sources, name, site->stack, site->port, site->service,
					 sites);
		}
	}
}

/* These matter if the sites' files are lost. The first fetch may show that one was withdrawn. */
static void add_recorded_domains(const struct site_sources *sources, const struct versions *stack,
				 struct map *sites)
{
	if (!stack->recorded || stack->desired || sources->awaits_git)
		return;
	list_each (service, &stack->recorded->spec->services)
		list_each (domain, &service->domains)
			add_domain(sources, stack, *domain, service->name, sites);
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
	if (!sources->config->front.on)
		return;
	visit_stacks(sources, add_pattern_sites, sites);
	visit_stacks(sources, add_declared_domains, sites);
	keep_previous(sources, sites);
	visit_stacks(sources, add_recorded_domains, sites);
}
