#include "node/prepare/build_image.h"

#include <fcntl.h>

#include "base/builder.h"
#include "base/file.h"
#include "base/text.h"
#include "base/tree.h"
#include "model/layout.h"
#include "node/filesystem/mount_view.h"
#include "node/image/oci_layout.h"
#include "node/image/pinned.h"
#include "node/image/registry.h"
#include "node/image/unpack.h"
#include "node/storage/build_cache.h"
#include "node/storage/build_keys.h"
#include "node/storage/workspace.h"
#include "spec/stack/image.h"

/* Beside a built image's IMAGE_SETTINGS: the references of its base images. */
#define BASES_FILE "bases.json"

enum { BASES_VERSION = 1, BASES_MAX = 32, LIST_MAX = 64 << 10 };

static char *workspace_path(const struct work *work, const char *name)
{
	return layout_stack_path(work->order->data_dir, work->record->incarnation, name);
}

int build_image_check_grant(const struct service *service, struct error *err)
{
	if (!service->dockerfile.forbidden)
		return 0;
	return error_set(
		err, FAULT_INPUT,
		"service '%s' may not have a Dockerfile, since its build is root in the sandbox: "
		"see 'limits.root' and 'children.root'",
		service->name);
}

/* The sandbox wrote the list, so each line is checked as a spec's `image` is. */
static int read_list(const struct work *work, struct strings *bases, struct error *err)
{
	owned(char) path = workspace_path(work, WORKSPACE_TMP);
	owned_fd top = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
	owned_fd file = top < 0 ? -1 : tree_open(top, BUILDER_BASE_LIST, O_RDONLY);
	scoped(buffer) text = { 0 };

	if (file < 0 || fd_read_all(file, LIST_MAX, &text) < 0)
		return error_errno(err, "cannot read the list of base images");
	strings_split(bases, buffer_text(&text), "\n");
	if (bases->count > BASES_MAX)
		return error_set(err, FAULT_INPUT, "it reads more than %d images", BASES_MAX);
	list_each (reference, bases)
		if (reference_check(*reference, err) < 0)
			return -1;
	return 0;
}

/* The registry is asked even for an image in the cache, so that access is checked each time. */
static int pull(struct work *work, const char *reference, const char *layout, struct error *err)
{
	const struct order *order = work->order;
	owned(char) progress = text_format("pulling %s", reference);
	owned(char) digest = NULL;

	work->progress(progress);
	if (registry_resolve(&order->registries, reference, &digest, err) < 0 ||
	    directory_make(layout, 0755, err) < 0)
		return -1;

	owned(char) key = build_base_key(digest);

	if (build_cache_restore(order, key, layout, 0))
		return 0;
	if (registry_fetch(&order->registries, reference, digest, layout, err) < 0 ||
	    oci_layout_complete_history(layout, err) < 0)
		return -1;
	build_cache_save(order, &(struct cache_update){ key, layout });
	return 0;
}

static int pull_all(struct work *work, const struct strings *bases, struct error *err)
{
	owned(char) layouts = workspace_path(work, WORKSPACE_BASES);

	for (size_t i = 0; i < bases->count; i++) {
		owned(char) layout = text_format("%s/%zu", layouts, i);

		if (pull(work, bases->items[i], layout, err) < 0)
			return error_wrap(err, "cannot pull image '%s'", bases->items[i]);
	}
	return 0;
}

int build_image_pull_bases(struct work *work, struct strings *bases, struct error *err)
{
	scoped(mount_view) host = MOUNT_VIEW_NONE;

	/* skopeo's settings and the logins are among the machine's files, not the host's. */
	if (read_list(work, bases, err) < 0 || mount_view_save(&host, err) < 0 ||
	    mount_view_enter(&work->machine, err) < 0)
		return -1;

	int result = pull_all(work, bases, err);

	return mount_view_enter(&host, err) < 0 ? -1 : result;
}

static int write_json(const char *directory, const char *name, const json_t *json,
		      struct error *err)
{
	owned(char) path = text_format("%s/%s", directory, name);

	return json_write(path, json, (struct file_options){ .mode = 0600 }, err);
}

int build_image_finish(struct work *work, const struct strings *bases, struct error *err)
{
	owned(char) directory = workspace_path(work, WORKSPACE_IMAGE);
	owned(char) layout = workspace_path(work, WORKSPACE_LAYOUT);
	scoped(image) image = { 0 };

	if (unpack_finish(directory, builder_of(work->record->uid), &image, err) < 0 ||
	    tree_remove(layout, err) < 0)
		return -1;

	owned(json) settings = image_to_json(&image);
	owned(json) list = json_pack("{si so}", "version", BASES_VERSION, "bases",
				     json_from_strings(bases));

	if (write_json(directory, IMAGE_SETTINGS, settings, err) < 0)
		return -1;
	return write_json(directory, BASES_FILE, list, err);
}

int build_image_admit(struct work *work, const struct service *service, struct error *err)
{
	owned(char) path = image_file(work->order->data_dir, work->record, service, BASES_FILE);
	scoped(strings) bases = { 0 };
	owned(json) json = NULL;

	if (build_image_check_grant(service, err) < 0 || json_read(path, &json, err) < 0 ||
	    json_check_version(json, BASES_VERSION, err) < 0)
		return -1;
	json_get_strings(json, "bases", &bases);
	list_each (reference, &bases)
		if (!images_allow(&work->order->registries.allowed, *reference))
			return error_set(err, FAULT_INPUT,
					 "service '%s' is built from image '%s', "
					 "which the host's 'limits.images' does not allow",
					 service->name, *reference);
	list_each (reference, &bases)
		strings_add_once(&work->outcome->base_images, *reference);
	return 0;
}
