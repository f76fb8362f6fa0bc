#include "plan/grants.h"

#include "base/text.h"
#include "spec/fields/quantity.h"
#include "spec/stack/audience.h"
#include "spec/stack/build.h"
#include "spec/stack/domains.h"
#include "spec/stack/gateways.h"
#include "spec/stack/links.h"
#include "spec/stack/secrets.h"

#define FOR_CHILDREN "children may have "

static void add_new(const char *label, const struct strings *before, const struct strings *after,
		    struct strings *into)
{
	list_each (item, after)
		if (!strings_contain(before, *item))
			strings_addf(into, "%s %s", label, *item);
}

static void add_permissions(const char *prefix, const struct pairs *before,
			    const struct pairs *after, struct strings *into)
{
	list_each (permission, after) {
		const char *had = pairs_get(before, permission->key);

		if (!text_equal(had, permission->value) && !text_equal(had, "write"))
			strings_addf(into, "%sgithub %s: %s", prefix, permission->key,
				     permission->value);
	}
}

static void add_state(const struct children *before, const struct children *after,
		      struct strings *into)
{
	bool shares = after->state.all || after->state.directories.count > 0;

	if (after->state.all && !before->state.all)
		strings_add(into, FOR_CHILDREN "a copy of all of /state");
	else if (!before->state.all)
		add_new(FOR_CHILDREN "a copy of the state in", &before->state.directories,
			&after->state.directories, into);
	/* It may be all that stands between them and the real data. */
	if (shares && before->on_clone.argv.count > 0 &&
	    !strings_equal(&before->on_clone.argv, &after->on_clone.argv))
		strings_addf(into, FOR_CHILDREN "the state with %s on_clone",
			     after->on_clone.argv.count ? "another" : "no");
}

/* A cap of 0 is none. */
static bool is_raised(int64_t before, int64_t after)
{
	return before && (!after || after > before);
}

static bool has_more_room(const struct capacity *before, const struct capacity *after)
{
	return is_raised(before->cpu_milli, after->cpu_milli) ||
	       is_raised(before->memory_bytes, after->memory_bytes) ||
	       is_raised(before->tasks, after->tasks) ||
	       is_raised(before->disk_bytes, after->disk_bytes);
}

static void add_children(const struct children *before, const struct children *after,
			 struct strings *into)
{
	owned(char) ttl = duration_format(after->max_ttl_s);

	if (!before->allowed || after->max > before->max || after->max_ttl_s > before->max_ttl_s)
		strings_addf(into, "children: up to %u at once, for up to %s each", after->max,
			     ttl);
	if (before->allowed && has_more_room(&before->capacity, &after->capacity))
		strings_add(into, FOR_CHILDREN "more capacity");
	add_state(before, after, into);
	add_new(FOR_CHILDREN "egress to", &before->egress, &after->egress, into);
	add_new(FOR_CHILDREN "secret", &before->secrets, &after->secrets, into);
	gateways_list_gained(FOR_CHILDREN, &before->gateways, &after->gateways, into);
	add_new(FOR_CHILDREN "sources in repo", &before->repos, &after->repos, into);
	add_permissions(FOR_CHILDREN, &before->github, &after->github, into);
	if (after->root && !before->root)
		strings_add(into, FOR_CHILDREN "root");
	if (after->access == AUDIENCE_PUBLIC && before->access != AUDIENCE_PUBLIC)
		strings_add(into, FOR_CHILDREN "public access");
	if (after->propose && !before->propose)
		strings_add(into, "children may propose their commits");
}

static void add_builds(const struct stack *before, const struct stack *after, struct strings *into)
{
	scoped(strings) had = { 0 };
	scoped(strings) has = { 0 };

	stack_build_egress(before, &had);
	stack_build_egress(after, &has);
	add_new("build egress to", &had, &has, into);
	list_each (service, &after->services)
		if (service_has_dockerfile(service) &&
		    !service_has_dockerfile(stack_service(before, service->name)))
			strings_addf(into, "a build as root for service %s", service->name);
}

static void list_childrens_targets(const struct stack *stack, struct strings *targets)
{
	list_each (entry, &stack->children.links) {
		const char *target = links_target_of_entry(&stack->links, *entry);

		if (target)
			strings_add_once(targets, target);
	}
}

static void add_links(const struct stack *before, const struct stack *after, struct strings *into)
{
	scoped(strings) had = { 0 };
	scoped(strings) has = { 0 };

	list_each (link, &after->links)
		if (!links_lead_to(&before->links, link->to))
			strings_addf(into, "link %s to %s", link->name, link->to);
	list_each (service, &after->services) {
		const struct service *old = stack_service(before, service->name);

		list_each (linker, &service->allow)
			if (!old || !strings_contain(&old->allow, *linker))
				strings_addf(into, "links from %s to service %s", *linker,
					     service->name);
	}
	list_childrens_targets(before, &had);
	list_childrens_targets(after, &has);
	add_new(FOR_CHILDREN "a link to", &had, &has, into);
}

/* Public access counts only if it is the change of `access` that gives it. */
static void add_front(const struct stack *before, const struct stack *after, struct strings *into)
{
	struct stack with_former_access = *after;

	with_former_access.access = before->access;
	if (stack_is_private(&with_former_access) && !stack_is_private(after))
		strings_add(into, "public access");
	list_each (service, &after->services)
		list_each (domain, &service->domains)
			if (!domain_service(before, *domain))
				strings_addf(into, "domain %s", *domain);
}

void grants_between(const struct stack *before, const struct stack *after, struct strings *into)
{
	static const struct stack nothing;

	if (!before)
		before = &nothing;
	add_new("egress to", &before->egress, &after->egress, into);
	add_builds(before, after, into);
	add_links(before, after, into);
	add_front(before, after, into);
	gateways_list_gained("", &before->gateways, &after->gateways, into);
	list_each (secret, &after->secrets) {
		const struct secret *old = stack_secret(before, secret->name);

		if (!old || old->kind != secret->kind)
			strings_addf(into, "secret %s (%s)", secret->name,
				     secret_kind_name(secret->kind));
	}
	add_permissions("", &before->github, &after->github, into);
	list_each (name, &after->etc)
		if (!strings_contain(&before->etc, *name))
			strings_addf(into, "the host's /etc/%s", *name);
	list_each (service, &after->services)
		if (service->root && !service_is_root(before, service->name))
			strings_addf(into, "root for service %s", service->name);
	if (after->children.allowed)
		add_children(&before->children, &after->children, into);
}
