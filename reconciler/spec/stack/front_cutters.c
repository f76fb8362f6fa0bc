#include "spec/stack/front_cutters.h"

#include "base/text.h"
#include "spec/stack/audience.h"
#include "spec/stack/domains.h"
#include "spec/stack/ports.h"
#include "spec/stack/secrets.h"

#define ADD_A_FRONT "add 'front' to the host's file"

static bool lacks_front(const struct bounds *bounds)
{
	return bounds->host && !bounds->host->has_front;
}

/* Another web server would let anyone in. The key stays, in case the front comes back. */
static void unpublish(const struct cutter *cutter, struct stack *draft)
{
	cuts_add(cutter->cuts, "access",
		 "a stack with 'access: team' cannot publish a port, since the host has no front");
	cuts_hint(cutter->cuts, ADD_A_FRONT ", or write 'publish: false'");
	if (cutter->dry_run)
		return;
	list_each (service, &draft->services) {
		service->publish = (struct publish){ 0 };
		list_each (extra, &service->ports)
			extra->publish = (struct publish){ 0 };
	}
	secrets_drop_unresolved_env(draft);
}

void cut_access(const struct cutter *cutter, struct stack *draft)
{
	const struct bounds *bounds = cutter->bounds;

	if (lacks_front(bounds) && draft->access == AUDIENCE_TEAM && stack_publishes(draft))
		unpublish(cutter, draft);
	if (!bounds->access || stack_is_private(draft) || draft->access == *bounds->access)
		return;

	owned(char) owner = bounds->parent ? text_format("parent '%s'", bounds->parent) :
					     text_copy("the host");

	cuts_add(cutter->cuts, "access", "'access' asks for public, but %s allows only team",
		 owner);
	cuts_hint(cutter->cuts, bounds->parent ?
					"that takes 'children.access: public' in the parent" :
					"that takes 'children.access: public' in the host's file");
	if (!cutter->dry_run)
		draft->access = *bounds->access;
}

struct refusal {
	const char *reason, *hint; /* the reason is NULL if there is no refusal */
};

static struct refusal refusal_of_host(const struct host_limits *host, const char *domain)
{
	if (!host->has_front)
		return (struct refusal){ "the host has no front", ADD_A_FRONT };
	if (text_equal(domain, host->console_name))
		return (struct refusal){
			"that is the name of the console",
			"choose another name, or change the host's 'console.url'"
		};
	if (host->url && domain_fits_url(domain, host->url))
		return (struct refusal){ "the host's 'url' could give that name to another stack",
					 "choose a name that does not fit that pattern" };
	return (struct refusal){ 0 };
}

/* An older release keeps a domain that has only moved to another service of its stack. */
static struct refusal refusal_of(const struct bounds *bounds, const char *domain)
{
	if (bounds->host)
		return refusal_of_host(bounds->host, domain);
	if (bounds->declared && domain_service(bounds->declared, domain))
		return (struct refusal){ 0 };
	return (struct refusal){ "only a lasting stack of the main branch can have a domain",
				 "it gets its names from the host's 'url'" };
}

void cut_service_domains(const struct cutter *cutter, struct stack *draft)
{
	list_each (service, &draft->services) {
		scoped(strings) refused = { 0 };

		list_each (domain, &service->domains) {
			const struct refusal refusal = refusal_of(cutter->bounds, *domain);

			if (!refusal.reason)
				continue;

			owned(char) path = text_format("services.%s.domains", service->name);

			cuts_add(cutter->cuts, path, "'%s' asks for %s, but %s", path, *domain,
				 refusal.reason);
			cuts_hint(cutter->cuts, refusal.hint);
			strings_add(&refused, *domain);
		}
		if (!cutter->dry_run)
			list_each (domain, &refused)
				strings_remove(&service->domains, *domain);
	}
}

void cut_children_access(const struct cutter *cutter, struct stack *draft)
{
	if (!lacks_front(cutter->bounds) || draft->children.access != AUDIENCE_TEAM)
		return;
	cuts_add(cutter->cuts, "children.access",
		 "'children.access: team' cannot be enforced, since the host has no front");
	cuts_hint(cutter->cuts, ADD_A_FRONT);
	if (!cutter->dry_run)
		draft->children.access = AUDIENCE_ABSENT;
}

void front_list_cuts(const struct host_limits *limits, const struct stack *stack, struct cuts *cuts)
{
	const struct cutter cutter = { &(struct bounds){ .host = limits }, cuts, .dry_run = true };
	struct stack view = *stack;

	cut_access(&cutter, &view);
	cut_service_domains(&cutter, &view);
	cut_children_access(&cutter, &view);
}
