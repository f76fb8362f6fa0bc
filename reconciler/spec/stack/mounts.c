#include "spec/stack/mounts.h"

#include <string.h>

#include "base/text.h"
#include "spec/fields/forms.h"
#include "spec/fields/name.h"
#include "spec/stack/env.h"
#include "spec/stack/image.h"
#include "spec/yaml/limits.h"

int mount_refine_target(char **path, struct error *err)
{
	/* The sandbox mounts these paths itself, so one of the two mounts would hide the other. */
	static const char *const taken[] = { "/.paddock",    "/dev",   "/proc",
					     "/run/paddock", "/state", "/sys" };

	if (refine_path(path, err) < 0)
		return -1;
	if (**path != '/')
		return error_set(err, FAULT_INPUT, "'%.60s' is not an absolute path", *path);
	if (text_equal(*path, "/") || text_equal(*path, "/run"))
		return error_set(err, FAULT_INPUT, "nothing can be mounted on '%s' itself", *path);
	for (size_t i = 0; i < ARRAY_SIZE(taken); i++)
		if (mount_below(*path, taken[i]))
			return error_set(err, FAULT_INPUT,
					 "nothing can be mounted on or below '%s'", taken[i]);
	return 0;
}

const char *mount_secret(const char *origin)
{
	return text_after(origin, "secrets/");
}

void mounts_drop_secret(struct mounts *mounts, const char *name)
{
	size_t kept = 0;

	list_each (mount, mounts) {
		if (!text_equal(mount_secret(mount->from), name)) {
			mounts->items[kept++] = *mount;
			continue;
		}
		free(mount->target);
		free(mount->from);
	}
	mounts->count = kept;
}

static int refine_origin(char **path, struct error *err)
{
	if (refine_path(path, err) == 0) {
		if (mount_below(*path, "state") || mount_below(*path, "src"))
			return 0;
		if (mount_secret(*path))
			return env_check_name(mount_secret(*path), err);
		error_set(err, FAULT_INPUT,
			  "'%.60s' is in neither the stack's state nor its source", *path);
	}
	return error_hint(err, "write 'state/NAME' or 'src/PATH'; a mount never names the host");
}

static const struct type type_origin = { &form_text, .refine = refine_origin,
					 .pattern = "^((state|src)(/|$)|secrets/)" };

static void finish_mount(const struct field_context *context, const struct yaml_node *node,
			 void *object UNUSED)
{
	if (!context->partial && !yaml_node_get(node, "from"))
		report_at(context->report, node->at, "a mount needs 'from'");
}

static const struct field mount_fields[] = {
	{ "from", &type_origin, offsetof(struct mount, from), 0,
	  "What the path shows: state/NAME, src/PATH or secrets/NAME." },
	{ "read_only", &type_flag, offsetof(struct mount, read_only), 0,
	  "Whether the service is kept from writing there." },
	{ 0 },
};

static const struct type type_mount = { &form_abbreviated, .fields = mount_fields,
					.main_key = "from", .finish = finish_mount };

static bool has_target(const struct mounts *mounts, const char *target)
{
	list_each (mount, mounts)
		if (text_equal(mount->target, target))
			return true;
	return false;
}

static void read_mount(const struct field_context *context, const struct entry *entry,
		       struct mounts *mounts)
{
	const struct member *member = entry->value;
	owned(char) target = text_copy(entry->key);
	struct mount mount = { 0 };
	scoped(error) err = { 0 };

	if (mount_refine_target(&target, &err) < 0) {
		report_error(context->report, member->at, &err);
	} else if (has_target(mounts, target)) {
		report_at(context->report, member->at, "'%.60s' is mounted on twice", target);
	} else if (type_read(&type_mount, context, member->value, &mount) < 0 || !mount.from) {
		type_release(&type_mount, &mount);
	} else {
		mount.target = take(target);
		*list_add(mounts) = mount;
	}
}

static int compare_targets(const void *a, const void *b)
{
	return strcmp(((const struct mount *)a)->target, ((const struct mount *)b)->target);
}

static void read_mounts(const struct type *type UNUSED, const struct field_context *context,
			const struct yaml_node *node, void *slot)
{
	struct mounts *mounts = slot;

	if (node->kind != YAML_NODE_MAPPING)
		field_expected(context, node, "a mapping such as {/var/lib/mysql: state/db}");
	else if (node->members.count > LIMIT_MOUNTS)
		report_at(context->report, context->at, "%s passes the limit of %d mounts",
			  context->name, LIMIT_MOUNTS);
	else
		list_each (entry, &node->members)
			read_mount(context, entry, mounts);
	if (mounts->count > 1)
		qsort(mounts->items, mounts->count, sizeof(*mounts->items), compare_targets);
}

static json_t *mounts_to_json(const struct type *type UNUSED, const void *slot)
{
	const struct mounts *mounts = slot;
	json_t *json = mounts->count > 0 ? json_object() : NULL;

	list_each (mount, mounts)
		json_object_set_new(json, mount->target, type_to_json(&type_mount, mount));
	return json;
}

static json_t *mounts_schema(const struct type *type UNUSED)
{
	return json_pack("{ss s{ss} so}", "type", "object", "propertyNames", "pattern", "^/",
			 "additionalProperties", type_mount.form->schema(&type_mount));
}

static void release_mounts(const struct type *type UNUSED, void *slot)
{
	struct mounts *mounts = slot;

	list_each (mount, mounts) {
		free(mount->target);
		type_release(&type_mount, mount);
	}
	free(mounts->items);
}

static const struct form form_mounts = { read_mounts, mounts_to_json, mounts_schema,
					 release_mounts };

const struct type type_mounts = { &form_mounts, .overlay = OVERLAY_KEYS };
