#include "compose/volumes.h"

#include <string.h>

#include "base/file.h"
#include "base/text.h"
#include "compose/variables.h"
#include "spec/fields/name.h"
#include "spec/stack/image.h"
#include "spec/yaml/limits.h"

struct volume {
	char *source, *target; /* no source is an anonymous volume */
	bool bind, read_only;
};

static void volume_release(struct volume *volume)
{
	free(volume->source);
	free(volume->target);
}

/* [SOURCE:]TARGET[:OPTIONS] */
static bool read_short(const struct compose_service *service, const struct yaml_node *node,
		       struct volume *volume)
{
	owned(char) text = substitute(service, "volumes", node, DIALECT_PLAIN);
	scoped(strings) parts = { 0 };
	scoped(strings) options = { 0 };

	if (!text)
		return false;
	strings_split(&parts, text, ":");
	if (parts.count < 1 || parts.count > 3) {
		add_note(service, node->at, "volume '%.100s' is left out: it is malformed", text);
		return false;
	}
	if (parts.count == 3)
		strings_split(&options, parts.items[2], ",");
	volume->source = parts.count > 1 ? text_copy(parts.items[0]) : NULL;
	volume->target = text_copy(parts.items[parts.count > 1]);
	volume->bind = volume->source && strchr("./~", *volume->source);
	volume->read_only = strings_contain(&options, "ro");
	return true;
}

static bool read_long(const struct compose_service *service, const struct yaml_node *node,
		      struct volume *volume)
{
	owned(char) type = get_text(service, node, "type");
	bool has_source = yaml_node_get(node, "source");

	volume->source = get_text(service, node, "source");
	volume->target = get_text(service, node, "target");
	volume->bind = text_equal(type, "bind");
	volume->read_only = get_flag(node, "read_only");
	if (!volume->bind && !text_equal(type, "volume")) {
		add_note(service, node->at,
			 "a volume whose type is not 'volume' or 'bind' is left out");
		return false;
	}
	if (!volume->target || (!volume->source && (has_source || volume->bind))) {
		add_note(service, node->at,
			 "a volume that lacks its 'source' or 'target' is left out");
		return false;
	}
	note_other_keys(service, node, "type", "source", "target", "read_only", "bind", "volume",
			"consistency");
	note_other_keys(service, yaml_node_get(node, "volume"), "nocopy");
	return true;
}

/* Returns a path relative to the top of the checkout, or NULL if it is outside. */
static char *path_in_checkout(const struct compose_query *query, const char *path)
{
	owned(char) whole = text_format("%s/%s", *path == '/' ? "" : query->directory, path);
	scoped(strings) written = { 0 };
	owned(char) resolved = text_copy("");

	strings_split(&written, whole, "/");
	list_each (part, &written) {
		char *last = strrchr(resolved, '/');

		if (!text_equal(*part, "..") && !text_equal(*part, "."))
			text_move(&resolved, text_format("%s/%s", resolved, *part));
		else if (text_equal(*part, "..") && last)
			*last = '\0';
	}

	const char *below = mount_below(resolved, query->top);

	return below && *path != '~' ? text_copy(*below ? below : ".") : NULL;
}

/* Widens the source, which starts as NULL, until the directory is in it. */
static void include_in_source(char **source, const char *directory)
{
	if (!*source)
		*source = text_copy(directory);
	while (!text_equal(*source, ".") && !mount_below(directory, *source))
		text_move(source, path_parent(*source));
}

/*
 * Returns what a bind mount is to mount, or NULL. Until rebase_mounts() has run, "src" in it stands
 * for the top of the checkout.
 */
static char *place_bind(const struct compose_service *service, const struct volume *volume,
			struct position at, char **directory)
{
	const struct compose_query *query = service->import->query;
	owned(char) path = path_in_checkout(query, volume->source);
	scoped(error) unusable = { 0 };
	enum compose_path found = path && refine_repository_path(&path, &unusable) == 0 ?
					  query->path_kind(query->top, path) :
					  COMPOSE_PATH_FOREIGN;

	if (found == COMPOSE_PATH_FOREIGN || (found == COMPOSE_PATH_ABSENT && volume->read_only)) {
		add_note(service, at,
			 "'%.100s' is left out: it is not among the repository's files",
			 volume->source);
		return NULL;
	}
	if (found == COMPOSE_PATH_ABSENT) {
		add_note(service, at,
			 "'%.100s' is absent or ignored, so it becomes an empty directory",
			 volume->source);
		return text_format("state/binds/%s", path);
	}
	*directory = found == COMPOSE_PATH_FILE ? path_parent(path) : text_copy(path);
	return text_format("src/%s", path);
}

static char *place_volume(const struct compose_service *service, const struct volume *volume)
{
	if (volume->source)
		return text_format("state/volumes/%s", volume->source);
	return text_format("state/anonymous/%s%s", service->name, volume->target);
}

static void add_mount(const struct compose_service *service, const struct yaml_node *node,
		      json_t *mounts, char **source)
{
	scoped(volume) volume = { 0 };
	scoped(error) noted_below = { 0 };
	owned(char) directory = NULL;

	if (!(node->kind == YAML_NODE_MAPPING ? read_long : read_short)(service, node, &volume))
		return;
	refine_path(&volume.target, &noted_below);

	owned(char) origin = volume.bind ? place_bind(service, &volume, node->at, &directory) :
					   place_volume(service, &volume);
	owned(json) one = origin ? json_pack("{so}", volume.target, json_text(origin)) : NULL;

	if (!one || !is_valid_value(service, "mounts", one, node->at))
		return;
	if (json_object_get(mounts, volume.target) || json_object_size(mounts) == LIMIT_MOUNTS) {
		add_note(service, node->at, "the mount on %.100s is left out: it is one too many",
			 volume.target);
		return;
	}
	if (volume.read_only)
		add_note(service, node->at, "%.100s is not read-only", volume.target);
	if (directory)
		include_in_source(source, directory);
	json_object_update(mounts, one);
}

static void rebase_mounts(json_t *mounts, const char *source)
{
	const char *target = NULL;
	json_t *origin = NULL;

	json_object_foreach (mounts, target, origin) {
		const char *path = mount_below(json_string_value(origin), "src");

		if (!path)
			continue;

		const char *below = mount_below(path, source);
		const char *kept = below ? below : path;
		owned(char) rebased = text_format("src%s%s", *kept ? "/" : "", kept);

		json_string_set(origin, rebased);
	}
}

void import_volumes(struct compose_service *service)
{
	const struct yaml_node *volumes = get_of_kind(service, service->node, "volumes",
						      YAML_NODE_LIST);
	owned(json) mounts = json_object();
	owned(char) source = NULL;

	if (!volumes)
		return;
	list_each (item, &volumes->list)
		add_mount(service, *item, mounts, &source);
	/* Use the narrowest source, since any change in it restarts the service. */
	if (source) {
		rebase_mounts(mounts, source);
		json_object_set_new(service->json, "source", json_text(source));
	}
	if (json_object_size(mounts) > 0)
		json_object_set(service->json, "mounts", mounts);
}
