#include "spec/stack/bounds.h"

#include <assert.h>

#include "base/text.h"
#include "spec/stack/audience.h"
#include "spec/stack/children.h"
#include "spec/stack/data_policies.h"
#include "spec/stack/document.h"
#include "spec/stack/front_cutters.h"

struct bounds bounds_of_children(const struct children *children)
{
	return (struct bounds){
		.max_ttl_s = children->max_ttl_s,
		.capacity = children->capacity,
		.egress = &children->egress,
		.secrets = &children->secrets,
		.links = &children->links,
		.gateways = &children->gateways,
		.github = &children->github,
		.root = children->root,
		.access = children->access == AUDIENCE_PUBLIC ? NULL : &children->access,
	};
}

struct bounds bounds_of_parent(const struct stack *parent)
{
	struct bounds bounds = bounds_of_children(&parent->children);

	bounds.parent = parent->name;
	bounds.builder = parent;
	bounds.namesakes = parent;
	bounds.parents_links = &parent->links;
	bounds.etc = &parent->etc;
	bounds.capacity = capacity_or(&bounds.capacity, &parent->capacity);
	return bounds;
}

struct bounds bounds_of_declaration(const struct stack *declared, struct strings *secrets)
{
	list_each (secret, &declared->secrets)
		if (secret_is_granted(secret))
			strings_add(secrets, secret->name);
	return (struct bounds){
		.declared = declared,
		.egress = &declared->egress,
		.gateways = &declared->gateways,
		.builder = declared,
		.secrets = secrets,
		.github = &declared->github,
		.etc = &declared->etc,
		.namesakes = declared,
		.access = stack_is_private(declared) ? &declared->access : NULL,
	};
}

static struct bounds bounds_of_host(const struct host_limits *limits)
{
	return (struct bounds){ .max_ttl_s = limits->max_ttl_s,
				.capacity = limits->capacity,
				.egress = &limits->egress,
				.etc = &limits->etc,
				.root = limits->root,
				.host = limits };
}

/* The keys that grant something, each with what bounds it. */
static const struct {
	const char *path;
	void (*cut)(const struct cutter *cutter, struct stack *draft);
} grant_keys[] = {
	{ "ttl", cut_ttl },
	{ "capacity", cut_capacity },
	{ "services.capacity", cut_service_capacity },
	{ "egress", cut_egress },
	{ "build.egress", cut_build_egress },
	{ "services.build.egress", cut_service_build_egress },
	{ "gateways", cut_gateways },
	{ "secrets", cut_secrets },
	{ "links", cut_links },
	{ "services.allow", cut_service_allow },
	{ "services.domains", cut_service_domains },
	{ "access", cut_access },
	{ "github", cut_github },
	{ "control", cut_control },
	{ "etc", cut_etc },
	{ "services.user", cut_service_user },
	{ "services.dockerfile", cut_service_dockerfile },
	{ "children.max_ttl", cut_children_ttl },
	{ "children.capacity", cut_children_capacity },
	{ "children.egress", cut_children_egress },
	{ "children.gateways", cut_children_gateways },
	{ "children.root", cut_children_root },
	{ "children.access", cut_children_access },
};

/* Every other key. List a new one here only if a stranger's pull request may set it freely. */
static const char *const plain_keys[] = {
	"version",
	"name",
	"template", /* this and the next are resolved before a stack is read and bounded */
	"extends",
	"parent",
	"env",
	"verify",
	"sleep",
	"build.command",
	"build.env",
	"build.timeout",
	"services.type",
	"services.command",
	"services.init",
	"services.port",
	"services.ports.port",
	"services.ready.http",
	"services.ready.command",
	"services.health",
	"services.deploy",
	"services.secrets",
	"services.timezone",
	"services.fallback",
	"services.after",
	"services.env",
	"services.aliases",
	"services.restart",
	"services.build.command",
	"services.build.env",
	"services.build.timeout",
	"services.workdir",
	"services.replicas",
	"services.schedule",
	"services.timeout",
	"services.entrypoint",
	"services.expand",
	"services.mounts",
	"checkpoints",
	/* They name secrets of the stack, and secrets_drop() takes a name from them too. */
	"build.secrets",
	"services.build.secrets",
	/* A source cannot be cut down, so its stack is refused; see source/locate.h. */
	"source",
	"services.source",
	/* An expiry and a restriction cut its `timeout` short; see supervision/settings.h. */
	"services.stop",
	/*
	 * The planner bounds these: it counts each slice against `max`, and withdraws an image's
	 * pin. See plan/restriction.h.
	 */
	"slices",
	"services.image",
	/* Only the main branch can give these a value that matters; see bounds_cut_unique(). */
	"renamed_from",
	"backup",
	"services.publish",
	"services.ports.publish",
	"children.links",
	"children.repos",
	"children.propose",
	"children.state",
	"children.on_clone",
	"children.defaults",
	"children.secrets",
	"children.max",
	"children.github",
};

void bounds_list_grant_keys(struct strings *paths)
{
	for (size_t i = 0; i < ARRAY_SIZE(grant_keys); i++)
		strings_add(paths, grant_keys[i].path);
}

void bounds_list_undecided_keys(const struct type *type, const char *prefix, struct strings *paths)
{
	scoped(strings) granting = { 0 };

	bounds_list_grant_keys(&granting);
	for (const struct field *field = type->fields; field->key; field++) {
		const struct type *inner = field->type->item ? field->type->item : field->type;
		owned(char) path = text_format("%s%s", prefix, field->key);
		owned(char) below = text_format("%s.", path);

		if (strings_contain(&granting, path) ||
		    text_index(path, plain_keys, ARRAY_SIZE(plain_keys)) >= 0)
			continue;
		if (inner->fields)
			bounds_list_undecided_keys(inner, below, paths);
		else
			strings_add(paths, path);
	}
}

/* A program with a key that is in neither list stops at its first spec, so it is never released. */
static void assert_every_key_is_decided(void)
{
	static bool checked;
	scoped(strings) undecided_keys = { 0 };

	if (!checked)
		bounds_list_undecided_keys(&type_stack, "", &undecided_keys);
	assert(undecided_keys.count == 0);
	checked = true;
}

static void cut_down(const struct cutter *cutter, struct stack *draft)
{
	assert_every_key_is_decided();
	for (size_t i = 0; i < ARRAY_SIZE(grant_keys); i++)
		grant_keys[i].cut(cutter, draft);
}

/* Gives the draft the `ttl` and the caps that it must have and did not ask for. */
static void complete(const struct bounds *bounds, const struct host_limits *limits,
		     struct stack *draft)
{
	struct bounds ceiling = bounds ? *bounds : (struct bounds){ 0 };

	if (limits) {
		capacity_lower(&ceiling.capacity, &limits->capacity);
		if (limits->max_ttl_s)
			ceiling.max_ttl_s = MIN(ceiling.max_ttl_s, limits->max_ttl_s);
	}
	/* Without a parent there is no cgroup to share, so each has the ceiling as its own cap. */
	if (bounds && !bounds->parent)
		draft->capacity = capacity_or(&draft->capacity, &ceiling.capacity);
	if (limits)
		ceiling.capacity = capacity_or(&ceiling.capacity, &limits->capacity);

	/* The other ceilings are shared cgroups, but each stack's disk stands alone. */
	struct capacity fallback = { .disk_bytes = ceiling.capacity.disk_bytes };

	if (!draft->ttl_s)
		draft->ttl_s = ceiling.max_ttl_s;
	if (draft->ttl_s) {
		fallback.tasks = TEMPORARY_TASKS;
		fallback.disk_bytes = TEMPORARY_DISK_BYTES;
		list_each (service, &draft->services)
			fallback.tasks = MAX(fallback.tasks, service->capacity.tasks);
		capacity_lower(&fallback, &ceiling.capacity);
	}
	draft->capacity = capacity_or(&draft->capacity, &fallback);
}

void bounds_apply(const struct bounds *bounds, const struct host_limits *limits,
		  struct stack *draft, struct cuts *cuts)
{
	if (bounds)
		cut_down(&(struct cutter){ bounds, cuts }, draft);
	if (limits) {
		const struct bounds host = bounds_of_host(limits);
		const struct cutter cutter = { &host, cuts };

		cut_down(&cutter, draft);
		cutter_check_images(&cutter, &limits->images, draft);
	}
	if (!bounds || !bounds->declared)
		complete(bounds, limits, draft);
}

bool bounds_are_kept(const struct bounds *bounds, const struct host_limits *limits,
		     const struct stack *stack)
{
	/* It shares the stack's lists, which a dry run does not change. */
	struct stack view = *stack;
	scoped(cuts) cuts = { 0 };

	if (bounds)
		cut_down(&(struct cutter){ bounds, &cuts, .dry_run = true }, &view);
	if (limits) {
		const struct bounds host = bounds_of_host(limits);

		cut_down(&(struct cutter){ &host, &cuts, .dry_run = true }, &view);
	}
	if (!bounds || !bounds->declared)
		complete(bounds, limits, &view);
	return cuts.count == 0 && view.ttl_s == stack->ttl_s &&
	       capacity_equal(&view.capacity, &stack->capacity);
}

static void cut_host_port(const char *path, struct publish *publish, struct cuts *cuts)
{
	if (publish->port)
		cuts_add(cuts, path, "'%s' asks for port %u, but a preview is given its port", path,
			 publish->port);
	publish->port = 0;
}

void bounds_cut_unique(struct stack *draft, struct cuts *cuts)
{
	list_each (service, &draft->services) {
		owned(char) path = text_format("services.%s.publish", service->name);

		cut_host_port(path, &service->publish, cuts);
		list_each (extra, &service->ports) {
			text_move(&path, text_format("services.%s.ports.%s.publish", service->name,
						     extra->name));
			cut_host_port(path, &extra->publish, cuts);
		}
	}
	if (draft->renamed_from)
		cuts_add(
			cuts, "renamed_from",
			"'renamed_from' asks for the data of '%s', but a preview gets at most a copy",
			draft->renamed_from);
	text_set(&draft->renamed_from, NULL);
	if (backup_policy_is_set(&draft->backup))
		cuts_add(cuts, "backup", "'backup' is only for stacks of the main branch");
	backup_policy_clear(&draft->backup);
	children_clear(&draft->children);
}
