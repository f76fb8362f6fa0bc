#include "spec/stack/cutters.h"

#include "base/text.h"
#include "spec/fields/quantity.h"
#include "spec/stack/build.h"
#include "spec/stack/egress.h"
#include "spec/stack/gateways.h"
#include "spec/stack/image.h"
#include "spec/stack/links.h"
#include "spec/stack/secrets.h"

static void add_cut(const struct cutter *cutter, const char *path, const char *asked,
		    const char *allowed)
{
	const char *parent = cutter->bounds->parent;
	owned(char) owner = parent ? text_format("parent '%s'", parent) : text_copy("the host");

	cuts_add(cutter->cuts, path, "'%s' asks for %s, but %s allows %s", path, asked, owner,
		 allowed);
}

static char *list_or_none(const struct strings *allowed)
{
	owned(char) all = strings_join(allowed, ", ");

	return allowed->count > 0 ? text_format("only %.300s", all) : text_copy("none");
}

static void lower_duration(const struct cutter *cutter, const char *path, int64_t *ttl_s)
{
	int64_t max_s = cutter->bounds->max_ttl_s;

	if (!max_s || *ttl_s <= max_s)
		return;

	owned(char) asked = duration_format(*ttl_s);
	owned(char) allowed = duration_format(max_s);

	add_cut(cutter, path, asked, allowed);
	if (!cutter->dry_run)
		*ttl_s = max_s;
}

static void lower_caps(const struct cutter *cutter, const char *path, struct capacity *capacity)
{
	struct capacity lowered = *capacity;

	capacity_lower(&lowered, &cutter->bounds->capacity);
	for (enum resource resource = 0; resource < RESOURCE_COUNT; resource++) {
		if (capacity_get(capacity, resource) == capacity_get(&lowered, resource))
			continue;

		owned(char) key = text_format("%s.%s", path, resource_name(resource));
		owned(char) asked = resource_format(resource, capacity_get(capacity, resource));
		owned(char) allowed = resource_format(resource, capacity_get(&lowered, resource));

		add_cut(cutter, key, asked, allowed);
	}
	if (!cutter->dry_run)
		*capacity = lowered;
}

/* Adds the entries of the limit that a wider entry covers. */
static void keep_narrower(const struct strings *limit, char *wider, struct strings *kept)
{
	list_each (entry, limit)
		if (egress_covers(&(struct strings){ &wider, 1 }, *entry) &&
		    !strings_contain(kept, *entry))
			strings_add(kept, *entry);
}

static void filter_egress(const struct cutter *cutter, const char *path,
			  const struct strings *limit, struct strings *egress)
{
	scoped(strings) kept = { 0 };

	list_each (entry, egress) {
		if (egress_covers(limit, *entry)) {
			strings_add_once(&kept, *entry);
			continue;
		}

		owned(char) allowed = list_or_none(limit);

		add_cut(cutter, path, *entry, allowed);
		/* If a stack narrows its list, its older release keeps the narrower entries. */
		if (cutter->bounds->declared)
			keep_narrower(limit, *entry, &kept);
	}
	if (cutter->dry_run)
		return;
	strings_sort(&kept);
	strings_release(egress);
	strings_extend(egress, &kept);
}

static void filter_build_egress(const struct cutter *cutter, const char *path, struct build *build)
{
	scoped(strings) limit = { 0 };

	if (build->egress.count == 0)
		return;
	strings_extend(&limit, cutter->bounds->egress);
	if (cutter->bounds->builder)
		stack_build_egress(cutter->bounds->builder, &limit);
	filter_egress(cutter, path, &limit, &build->egress);
}

void cut_ttl(const struct cutter *cutter, struct stack *draft)
{
	lower_duration(cutter, "ttl", &draft->ttl_s);
}

void cut_capacity(const struct cutter *cutter, struct stack *draft)
{
	lower_caps(cutter, "capacity", &draft->capacity);
}

void cut_service_capacity(const struct cutter *cutter, struct stack *draft)
{
	list_each (service, &draft->services) {
		owned(char) path = text_format("services.%s.capacity", service->name);

		lower_caps(cutter, path, &service->capacity);
	}
}

void cut_egress(const struct cutter *cutter, struct stack *draft)
{
	filter_egress(cutter, "egress", cutter->bounds->egress, &draft->egress);
}

void cut_build_egress(const struct cutter *cutter, struct stack *draft)
{
	filter_build_egress(cutter, "build.egress", &draft->build);
}

void cut_service_build_egress(const struct cutter *cutter, struct stack *draft)
{
	list_each (service, &draft->services) {
		owned(char) path = text_format("services.%s.build.egress", service->name);

		filter_build_egress(cutter, path, &service->build);
	}
}

/* What the bounds leave of the gateway: itself, the one that has taken its name, or NULL. */
static const struct gateway *allowed_gateway(const struct bounds *bounds,
					     const struct gateway *gateway)
{
	if (!bounds->gateways) {
		owned(char) destination = gateway_destination(gateway);

		return egress_covers(bounds->egress, destination) ? gateway : NULL;
	}

	const struct gateway *today = gateways_find(bounds->gateways, gateway->name);

	return gateway_is_within(gateway, today) ? gateway : today;
}

/* One that has changed is replaced and not dropped, so an older release gets a new key too. */
static void filter_gateways(const struct cutter *cutter, const char *key, struct gateways *gateways)
{
	scoped(gateways) kept = { 0 };

	list_each (gateway, gateways) {
		const struct gateway *allowed = allowed_gateway(cutter->bounds, gateway);

		if (allowed && !cutter->dry_run)
			gateways_add(&kept, allowed);
		if (allowed == gateway)
			continue;

		owned(char) path = text_format("%s.%s", key, gateway->name);
		owned(char) destination = gateway_destination(gateway);
		owned(char) limit = cutter->bounds->gateways ? text_copy("no such gateway") :
							       list_or_none(cutter->bounds->egress);

		add_cut(cutter, path, destination, limit);
	}
	if (cutter->dry_run)
		return;
	gateways_release(gateways);
	*gateways = kept;
	kept = (struct gateways){ 0 };
}

void cut_gateways(const struct cutter *cutter, struct stack *draft)
{
	filter_gateways(cutter, "gateways", &draft->gateways);
}

void cut_secrets(const struct cutter *cutter, struct stack *draft)
{
	const struct strings *limit = cutter->bounds->secrets;
	scoped(strings) refused = { 0 };

	list_each (secret, &draft->secrets)
		if (limit && secret_is_granted(secret) && !strings_contain(limit, secret->name))
			strings_add(&refused, secret->name);
	list_each (name, &refused) {
		owned(char) path = text_format("secrets.%s", *name);
		owned(char) allowed = list_or_none(limit);

		add_cut(cutter, path, "a secret of the host", allowed);
		if (!cutter->dry_run)
			secrets_drop(draft, *name);
	}
}

/*
 * What is allowed is a target, so a child cannot aim a listed name elsewhere. While a mistake in
 * the parent hides what a name stands for, a running child keeps its link of that name.
 */
static bool allows_link(const struct bounds *bounds, const struct link *link)
{
	if (bounds->declared)
		return links_lead_to(&bounds->declared->links, link->to);
	if (!bounds->links)
		return true;
	if (!bounds->parents_links)
		return false;
	list_each (entry, bounds->links) {
		const char *target = links_target_of_entry(bounds->parents_links, *entry);

		if (target ? text_equal(target, link->to) : text_equal(*entry, link->name))
			return true;
	}
	return false;
}

static char *describe_allowed_links(const struct bounds *bounds)
{
	scoped(strings) targets = { 0 };

	if (bounds->parents_links)
		list_each (entry, bounds->links) {
			const char *target = links_target_of_entry(bounds->parents_links, *entry);

			strings_add(&targets, target ? target : *entry);
		}
	return list_or_none(&targets);
}

void cut_links(const struct cutter *cutter, struct stack *draft)
{
	scoped(strings) refused = { 0 };

	list_each (link, &draft->links) {
		if (allows_link(cutter->bounds, link))
			continue;

		owned(char) path = text_format("links.%s", link->name);
		owned(char) allowed = describe_allowed_links(cutter->bounds);

		add_cut(cutter, path, link->to, allowed);
		strings_add(&refused, link->name);
	}
	if (!cutter->dry_run)
		list_each (name, &refused)
			links_drop(draft, *name);
}

/* Only the host's limits, which have no list of links, leave `allow` to the stack. */
void cut_service_allow(const struct cutter *cutter, struct stack *draft)
{
	const struct stack *declared = cutter->bounds->declared;

	if (!declared && !cutter->bounds->links)
		return;
	list_each (service, &draft->services) {
		const struct service *today = declared ? stack_service(declared, service->name) :
							 NULL;
		scoped(strings) refused = { 0 };

		list_each (name, &service->allow)
			if (!today || !strings_contain(&today->allow, *name))
				strings_add(&refused, *name);
		if (refused.count == 0)
			continue;

		owned(char) path = text_format("services.%s.allow", service->name);

		cuts_add(cutter->cuts, path,
			 "'%s' is only for stacks of the main branch that have no parent", path);
		if (!cutter->dry_run)
			list_each (name, &refused)
				strings_remove(&service->allow, *name);
	}
}

void cut_github(const struct cutter *cutter, struct stack *draft)
{
	scoped(pairs) kept = { 0 };

	if (!cutter->bounds->github)
		return;
	list_each (asked, &draft->github) {
		const char *allowed = pairs_get(cutter->bounds->github, asked->key);
		const char *granted = text_equal(allowed, "write") ? asked->value : allowed;
		owned(char) path = text_format("github.%s", asked->key);

		if (granted)
			pairs_set(&kept, asked->key, granted);
		if (!text_equal(granted, asked->value))
			add_cut(cutter, path, asked->value, granted ? granted : "none");
	}
	if (cutter->dry_run)
		return;
	pairs_release(&draft->github);
	pairs_extend(&draft->github, &kept);
}

/* `control` reaches only the stack itself, so any stack may declare it. */
void cut_control(const struct cutter *cutter, struct stack *draft)
{
	const struct stack *declared = cutter->bounds->declared;

	if (!draft->control || !declared || declared->control)
		return;
	add_cut(cutter, "control", "true", "false");
	if (!cutter->dry_run)
		draft->control = false;
}

void cut_etc(const struct cutter *cutter, struct stack *draft)
{
	const struct strings *limit = cutter->bounds->etc;
	scoped(strings) refused = { 0 };

	list_each (name, &draft->etc)
		if (limit && !strings_contain(limit, *name))
			strings_add(&refused, *name);
	list_each (name, &refused) {
		owned(char) allowed = list_or_none(limit);

		add_cut(cutter, "etc", *name, allowed);
		if (!cutter->dry_run)
			strings_remove(&draft->etc, *name);
	}
}

void cut_service_user(const struct cutter *cutter, struct stack *draft)
{
	const struct bounds *bounds = cutter->bounds;

	list_each (service, &draft->services) {
		if (!service->root || bounds->root ||
		    service_is_root(bounds->namesakes, service->name))
			continue;

		owned(char) path = text_format("services.%s.user", service->name);

		add_cut(cutter, path, "root", "only the stack's own user");
		if (!cutter->dry_run)
			service->root = false;
	}
}

/*
 * Its build is root in the sandbox. Without the key the service would run something else, so it is
 * marked instead. The image itself grants nothing, so a stack that drops the key loses nothing.
 */
void cut_service_dockerfile(const struct cutter *cutter, struct stack *draft)
{
	const struct bounds *bounds = cutter->bounds;

	list_each (service, &draft->services) {
		if (!service_has_dockerfile(service) || service->dockerfile.forbidden ||
		    bounds->root || bounds->declared ||
		    (bounds->namesakes &&
		     service_has_dockerfile(stack_service(bounds->namesakes, service->name))))
			continue;

		owned(char) path = text_format("services.%s.dockerfile", service->name);

		add_cut(cutter, path, "a build as root", "only the stack's own user");
		if (!cutter->dry_run)
			service->dockerfile.forbidden = true;
	}
}

void cut_children_ttl(const struct cutter *cutter, struct stack *draft)
{
	lower_duration(cutter, "children.max_ttl", &draft->children.max_ttl_s);
}

void cut_children_capacity(const struct cutter *cutter, struct stack *draft)
{
	lower_caps(cutter, "children.capacity", &draft->children.capacity);
}

/* A stack may allow its children what it does not use itself. */
void cut_children_egress(const struct cutter *cutter, struct stack *draft)
{
	if (!cutter->bounds->declared)
		filter_egress(cutter, "children.egress", cutter->bounds->egress,
			      &draft->children.egress);
}

/* Only the host's limits bound what a parent gives. */
void cut_children_gateways(const struct cutter *cutter, struct stack *draft)
{
	if (!cutter->bounds->gateways)
		filter_gateways(cutter, "children.gateways", &draft->children.gateways);
}

void cut_children_root(const struct cutter *cutter, struct stack *draft)
{
	if (!draft->children.root || cutter->bounds->declared || cutter->bounds->root)
		return;
	add_cut(cutter, "children.root", "true", "false");
	if (!cutter->dry_run)
		draft->children.root = false;
}

/*
 * Without its image a service would run something else. So the key stays, and the pull is refused.
 */
void cutter_check_images(const struct cutter *cutter, const struct strings *limit,
			 const struct stack *draft)
{
	list_each (service, &draft->services) {
		if (!service->image || images_allow(limit, service->image))
			continue;

		owned(char) path = text_format("services.%s.image", service->name);
		owned(char) asked = reference_full_repository(service->image);
		owned(char) allowed = list_or_none(limit);

		add_cut(cutter, path, asked, allowed);
	}
}
