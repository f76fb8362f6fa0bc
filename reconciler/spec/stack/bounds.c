#include "spec/stack/bounds.h"

#include <assert.h>

#include "base/text.h"
#include "spec/fields/quantity.h"
#include "spec/stack/build.h"
#include "spec/stack/children.h"
#include "spec/stack/data_policies.h"
#include "spec/stack/document.h"
#include "spec/stack/egress.h"
#include "spec/stack/image.h"
#include "spec/stack/secrets.h"

struct cutter {
	const struct bounds *bounds;
	struct cuts *cuts;
	bool dry_run; /* the cuts are listed, and the stack is left as it is */
};

struct bounds bounds_of_children(const struct children *children)
{
	return (struct bounds){
		.max_ttl_s = children->max_ttl_s,
		.capacity = children->capacity,
		.egress = &children->egress,
		.secrets = &children->secrets,
		.github = &children->github,
		.root = children->root,
	};
}

struct bounds bounds_of_parent(const struct stack *parent)
{
	struct bounds bounds = bounds_of_children(&parent->children);

	bounds.parent = parent->name;
	bounds.builder = parent;
	bounds.namesakes = parent;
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
		.builder = declared,
		.secrets = secrets,
		.github = &declared->github,
		.etc = &declared->etc,
		.namesakes = declared,
	};
}

static struct bounds bounds_of_host(const struct host_limits *limits)
{
	return (struct bounds){ .max_ttl_s = limits->max_ttl_s,
				.capacity = limits->capacity,
				.egress = &limits->egress,
				.etc = &limits->etc,
				.root = limits->root };
}

void cuts_add(struct cuts *cuts, const char *path, const char *format, ...)
{
	struct cut *cut = list_add(cuts);

	strings_split(&cut->path, path, ".");
	cut->message = TEXT_FROM_ARGUMENTS(format);
}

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
			if (!strings_contain(&kept, *entry))
				strings_add(&kept, *entry);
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

static void cut_ttl(const struct cutter *cutter, struct stack *draft)
{
	lower_duration(cutter, "ttl", &draft->ttl_s);
}

static void cut_capacity(const struct cutter *cutter, struct stack *draft)
{
	lower_caps(cutter, "capacity", &draft->capacity);
}

static void cut_service_capacity(const struct cutter *cutter, struct stack *draft)
{
	list_each (service, &draft->services) {
		owned(char) path = text_format("services.%s.capacity", service->name);

		lower_caps(cutter, path, &service->capacity);
	}
}

static void cut_egress(const struct cutter *cutter, struct stack *draft)
{
	filter_egress(cutter, "egress", cutter->bounds->egress, &draft->egress);
}

static void cut_build_egress(const struct cutter *cutter, struct stack *draft)
{
	filter_build_egress(cutter, "build.egress", &draft->build);
}

static void cut_service_build_egress(const struct cutter *cutter, struct stack *draft)
{
	list_each (service, &draft->services) {
		owned(char) path = text_format("services.%s.build.egress", service->name);

		filter_build_egress(cutter, path, &service->build);
	}
}

static void cut_secrets(const struct cutter *cutter, struct stack *draft)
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

static void cut_github(const struct cutter *cutter, struct stack *draft)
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
static void cut_control(const struct cutter *cutter, struct stack *draft)
{
	const struct stack *declared = cutter->bounds->declared;

	if (!draft->control || !declared || declared->control)
		return;
	add_cut(cutter, "control", "true", "false");
	if (!cutter->dry_run)
		draft->control = false;
}

static void cut_etc(const struct cutter *cutter, struct stack *draft)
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

static void cut_service_user(const struct cutter *cutter, struct stack *draft)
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
static void cut_service_dockerfile(const struct cutter *cutter, struct stack *draft)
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

static void cut_children_ttl(const struct cutter *cutter, struct stack *draft)
{
	lower_duration(cutter, "children.max_ttl", &draft->children.max_ttl_s);
}

static void cut_children_capacity(const struct cutter *cutter, struct stack *draft)
{
	lower_caps(cutter, "children.capacity", &draft->children.capacity);
}

/* A stack may allow its children what it does not use itself. */
static void cut_children_egress(const struct cutter *cutter, struct stack *draft)
{
	if (!cutter->bounds->declared)
		filter_egress(cutter, "children.egress", cutter->bounds->egress,
			      &draft->children.egress);
}

static void cut_children_root(const struct cutter *cutter, struct stack *draft)
{
	if (!draft->children.root || cutter->bounds->declared || cutter->bounds->root)
		return;
	add_cut(cutter, "children.root", "true", "false");
	if (!cutter->dry_run)
		draft->children.root = false;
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
	{ "secrets", cut_secrets },
	{ "github", cut_github },
	{ "control", cut_control },
	{ "etc", cut_etc },
	{ "services.user", cut_service_user },
	{ "services.dockerfile", cut_service_dockerfile },
	{ "children.max_ttl", cut_children_ttl },
	{ "children.capacity", cut_children_capacity },
	{ "children.egress", cut_children_egress },
	{ "children.root", cut_children_root },
};

/* Every other key. List a new one here only if a stranger's pull request may set it freely. */
static const char *const plain_keys[] = {
	"version",
	"name",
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
	"services.ports",
	"services.allow",
	"links",
	"children.links",
	"children.repos",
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

/*
 * Without its image a service would run something else. So the key stays, and the pull is refused.
 */
static void check_images(const struct cutter *cutter, const struct strings *limit,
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
		check_images(&cutter, &limits->images, draft);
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

void bounds_cut_unique(struct stack *draft, struct cuts *cuts)
{
	list_each (service, &draft->services) {
		owned(char) path = text_format("services.%s.publish", service->name);

		if (service->publish.port)
			cuts_add(cuts, path,
				 "'%s' asks for port %u, but a preview is given its port", path,
				 service->publish.port);
		service->publish.port = 0;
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

void cuts_refuse(const struct cuts *cuts, const struct yaml_node *document, struct report *report)
{
	list_each (cut, cuts) {
		const struct yaml_node *owner = NULL, *value = document;

		list_each (key, &cut->path) {
			owner = value;
			value = yaml_node_get(owner, *key);
		}
		if (owner && value)
			report_at(report,
				  yaml_node_key_position(owner,
							 cut->path.items[cut->path.count - 1]),
				  "%s", cut->message);
	}
}

void cuts_release(struct cuts *cuts)
{
	list_each (cut, cuts) {
		strings_release(&cut->path);
		free(cut->message);
	}
	free(cuts->items);
	*cuts = (struct cuts){ 0 };
}
