#include "compose/volumes.h"

#include <ctype.h>
#include <string.h>

#include "base/file.h"
#include "base/text.h"
#include "compose/file_secrets.h"
#include "compose/source.h"
#include "compose/variables.h"
#include "spec/fields/name.h"
#include "spec/stack/image.h"
#include "spec/yaml/limits.h"

struct volume {
	char *source, *target; /* no source is an anonymous volume */
	char *subpath;	       /* of a named volume, or NULL */
	bool bind, read_only;
	struct position at;
};

static void volume_release(struct volume *volume)
{
	free(volume->source);
	free(volume->target);
	free(volume->subpath);
}

/* [SOURCE:]TARGET[:OPTIONS] */
static bool read_short(struct compose_service *service, const struct yaml_node *node,
		       struct volume *volume)
{
	owned(char) text = substitute(service, "volumes", node, DIALECT_PATH);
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

static bool read_long(struct compose_service *service, const struct yaml_node *node,
		      struct volume *volume)
{
	owned(char) type = get_text(service, node, "type");
	bool has_source = yaml_node_get(node, "source");

	/* What is written outside the mounts is thrown away, as in a tmpfs. */
	if (text_equal(type, "tmpfs"))
		return false;
	volume->source = get_expanded(service, node, "source", DIALECT_PATH);
	volume->target = get_text(service, node, "target");
	volume->subpath = get_text(service, yaml_node_get(node, "volume"), "subpath");
	volume->bind = text_equal(type, "bind");
	volume->read_only = get_flag(service, node, "read_only", false);
	if (!volume->bind && !text_equal(type, "volume")) {
		add_note(service, node->at, "a volume of this type is left out");
		return false;
	}
	if (!volume->target || (!volume->source && (has_source || volume->bind))) {
		add_note(service, node->at,
			 "a volume that lacks its 'source' or 'target' is left out");
		return false;
	}
	return true;
}

/* Takes the origin. A later mount on the same target replaces an earlier one. */
static bool set_mount(struct compose_service *service, const struct volume *volume, char *taken)
{
	owned(char) origin = taken;
	owned(json) one = json_object();
	const json_t *mounts = json_object_get(service->json, "mounts");

	json_object_set_new(one, volume->target,
			    volume->read_only ? json_pack("{so sb}", "from", json_text(origin),
							  "read_only", true) :
						json_text(origin));
	if (!is_valid_value(service, "mounts", one, volume->at))
		return false;
	if (!json_object_get(mounts, volume->target) && json_object_size(mounts) == LIMIT_MOUNTS) {
		add_note(service, volume->at, "the mount on %.100s is left out: it is one too many",
			 volume->target);
		return false;
	}
	json_object_update(object_at(service->json, "mounts"), one);
	return true;
}

/* A path that is not there to look at is taken for a file if it ends as a file's name does. */
static bool seems_to_be_file(const struct volume *volume)
{
	const char *name = path_name(volume->target), *ending = strrchr(name, '.');

	return text_ends_with(name, "file") || text_equal(name, ".env") ||
	       (ending && ending > name && !text_equal(ending, ".d") &&
		!isdigit((unsigned char)ending[1]));
}

/* Whether a path of the host is part of its system, and not a place for a service's data. */
static bool is_system_path(const char *path)
{
	static const char *const tops[] = { "/bin",
					    "/boot",
					    "/dev",
					    "/etc",
					    "/lib",
					    "/proc",
					    "/run",
					    "/sys",
					    "/tmp",
					    "/usr",
					    "/var/lib/docker",
					    "/var/log",
					    "/var/run" };

	for (size_t i = 0; i < ARRAY_SIZE(tops); i++)
		if (mount_below(path, tops[i]))
			return true;
	return text_equal(path, "/") || text_equal(path, "~") || strstr(path, "..");
}

/* Docker makes a directory that is missing, so this is most likely where the service keeps data. */
static void add_data_bind(struct compose_service *service, const struct volume *volume,
			  const struct checkout_path *found)
{
	bool on_host = !found->path && !is_system_path(volume->source);

	if (text_ends_with(volume->source, "/docker.sock"))
		add_note(service, volume->at, "'%.100s' is left out: a stack cannot use Docker",
			 volume->source);
	else if (!found->path && !on_host && *volume->source == '/')
		add_note(service, volume->at,
			 "'%.100s' is left out: a stack sees nothing of the host's system; if the "
			 "service keeps data there, add a mount of 'state/NAME'",
			 volume->source);
	else if ((found->kind != COMPOSE_PATH_ABSENT && !on_host) || volume->read_only ||
		 seems_to_be_file(volume))
		add_note(service, volume->at,
			 "'%.100s' is left out: it is not among the repository's files",
			 volume->source);
	else if (set_mount(service, volume,
			   on_host ?
				   text_format("state/host%s%s", *volume->source == '/' ? "" : "/",
					       volume->source) :
				   text_format("state/binds/%s", found->path)))
		strings_add_once(&service->import->emptied, volume->source);
}

/* On a developer's machine the directory also has what Git ignores, such as node_modules. */
static void remark_on_cover(const struct compose_service *service, const struct volume *volume,
			    const struct checkout_path *found)
{
	if (text_equal(json_get_text(json_object_get(service->json, "dockerfile"), "context"),
		       found->path))
		strings_addf(&service->import->covered, "%s:%s", service->name, volume->target);
}

static void add_bind(struct compose_service *service, const struct volume *volume)
{
	scoped(checkout_path) found = find_in_checkout(service->import, volume->source, volume->at);

	/* These only give a container the host's time zone. */
	if (text_equal(volume->source, "/etc/localtime") ||
	    text_equal(volume->source, "/etc/timezone"))
		return;
	if (found.kind != COMPOSE_PATH_FILE && found.kind != COMPOSE_PATH_DIRECTORY) {
		add_data_bind(service, volume, &found);
	} else if (set_mount(service, volume, text_format("src/%s", found.path))) {
		source_include(service, &found);
		remark_on_cover(service, volume, &found);
	}
}

/* Whose `volumes` a service is getting: its own, or by `volumes_from` those of another. */
struct lender {
	const struct compose_service *service;
	bool read_only;
};

static void add_volume(struct compose_service *service, struct lender lender,
		       const struct yaml_node *node)
{
	scoped(volume) volume = { .at = node->at };
	scoped(error) noted_later = { 0 };

	if (!(node->kind == YAML_NODE_MAPPING ? read_long : read_short)(service, node, &volume))
		return;
	refine_path(&volume.target, &noted_later);
	volume.read_only = volume.read_only || lender.read_only;
	if (volume.bind)
		add_bind(service, &volume);
	else if (volume.source)
		set_mount(service, &volume,
			  text_format("state/volumes/%s%s%s", volume.source,
				      volume.subpath ? "/" : "",
				      volume.subpath ? volume.subpath : ""));
	else if (!mount_below(volume.target, "/tmp")) /* which is writable as it is */
		set_mount(service, &volume,
			  text_format("state/anonymous/%s%s", lender.service->name, volume.target));
}

/* One item of the service's `secrets` or `configs`. A relative target is in `directory`. */
static void add_file(struct compose_service *service, const char *key, const char *directory,
		     const struct yaml_node *item)
{
	const struct yaml_node *named = yaml_node_get(item, "source");
	owned(char) name = substitute(service, key, named ? named : item, DIALECT_PLAIN);
	owned(char) target = get_text(service, item, "target");
	scoped(error) noted_later = { 0 };

	if (!name)
		return;

	const struct yaml_node *all = yaml_node_get(service->import->project->root, key);
	const struct yaml_node *definition = yaml_node_get(all, name);
	const char *path = target ? target : name, *secret = NULL;
	scoped(volume) volume = {
		.target = text_format("%s/%s", *path == '/' ? "" : directory, path), .at = item->at
	};

	refine_path(&volume.target, &noted_later);
	if (text_equal(key, "secrets") || yaml_node_get(definition, "environment")) {
		secret = declare_file_secret(service, name, definition, item->at);
	} else if ((volume.source = get_expanded(service, definition, "file", DIALECT_PATH))) {
		volume.read_only = true;
		volume.at = definition->at;
		add_bind(service, &volume);
	} else {
		add_note(service, item->at,
			 "config '%.60s' is left out: put it into a 'file', and import again",
			 name);
	}
	if (secret)
		set_mount(service, &volume, text_format("secrets/%s", secret));
}

static void add_files(struct compose_service *service, const char *key, const char *directory)
{
	const struct yaml_node *files = get_of_kind(service, service->node, key, YAML_NODE_LIST);

	if (files)
		list_each (item, &files->list)
			add_file(service, key, directory, *item);
}

static void add_volumes(struct compose_service *service, struct lender lender)
{
	const struct yaml_node *volumes = get_of_kind(service, lender.service->node, "volumes",
						      YAML_NODE_LIST);

	if (volumes)
		list_each (item, &volumes->list)
			add_volume(service, lender, *item);
}

/* SERVICE[:MODE]. The volumes that only the other's image declares are not known here. */
static void add_volumes_from(struct compose_service *service, const struct yaml_node *item)
{
	owned(char) text = substitute(service, "volumes_from", item, DIALECT_PLAIN);

	if (!text)
		return;

	owned(char) name = text_slice(text, strcspn(text, ":"));
	const struct compose_service *other = map_get(&service->import->services, name);

	if (other)
		add_volumes(service, (struct lender){ other, text_ends_with(text, ":ro") });
	if (!other || !yaml_node_get(other->node, "volumes") ||
	    yaml_node_get(other->node, "volumes_from"))
		add_note(service, item->at,
			 "of '%.60s' it gets only what a service lists under its own 'volumes'; "
			 "give both the same 'mounts' for the rest",
			 text);
}

void import_volumes(struct compose_service *service)
{
	const struct yaml_node *others = get_of_kind(service, service->node, "volumes_from",
						     YAML_NODE_LIST);

	if (others)
		list_each (item, &others->list)
			add_volumes_from(service, *item);
	add_volumes(service, (struct lender){ service });
	add_files(service, "configs", "");
	add_files(service, "secrets", "/run/secrets");
}
