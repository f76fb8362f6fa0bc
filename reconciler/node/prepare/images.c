#include "node/prepare/images.h"

#include "base/failpoint.h"
#include "base/file.h"
#include "base/log.h"
#include "base/text.h"
#include "model/layout.h"
#include "node/filesystem/mounts.h"
#include "node/image/old_settings.h"
#include "node/image/pinned.h"
#include "node/image/registry.h"
#include "node/image/store.h"
#include "node/prepare/build_image.h"
#include "node/sandbox/image_root.h"
#include "node/storage/binds.h"
#include "node/storage/builds.h"
#include "node/storage/image_overlay.h"
#include "node/storage/storage.h"
#include "spec/stack/build.h"

int images_pin(struct work *work, struct error *err)
{
	scoped(strings) found = { 0 };

	list_each (reference, &work->order->unpinned) {
		owned(char) progress = text_format("looking up %s", *reference);
		owned(char) digest = NULL;

		work->progress(progress);
		if (registry_resolve(&work->order->registries, *reference, &digest, err) < 0)
			return error_wrap(err, "cannot pull image '%s'", *reference);
		pairs_set(&work->outcome->images, *reference, digest);
		strings_addf(&found, "%s is %s", *reference, digest);
	}
	work->outcome->summary = strings_join(&found, "; ");
	return 0;
}

/* Only a new stack asks, and it may fail: a stack that has its images needs no registry. */
static void learn_volumes(struct work *work, const struct service *service, const char *digest)
{
	const struct order *order = work->order;
	scoped(error) err = { 0 };

	if (order->kind == ACTION_PROVISION &&
	    old_settings_complete(order->data_dir, &order->registries, service->image, digest,
				  &err) < 0)
		log_warning("the volumes of image '%s' are not kept: %s", service->image, err.text);
}

static int pull(struct work *work, const struct service *service, struct error *err)
{
	const struct order *order = work->order;
	const char *digest = record_image(work->record, service);
	owned(char) progress = text_format("pulling %s", service->image);

	if (!digest)
		return error_set(err, FAULT_INPUT, "the record has no digest for it");
	if (store_has(order->data_dir, digest)) {
		learn_volumes(work, service, digest);
		return 0;
	}
	work->progress(progress);
	return store_add(order->data_dir, &order->registries, service->image, digest, err);
}

int images_check_command(struct work *work, const struct service *service, struct error *err)
{
	scoped(image) image = { 0 };
	scoped(strings) argv = { 0 };

	if (image_load(work->order->data_dir, work->record, service, &image, err) < 0)
		return -1;
	image_command(&image, service, &argv);
	if (argv.count == 0)
		return error_set(err, FAULT_INPUT,
				 "service '%s' needs a 'command', since its image has none",
				 service->name);
	return 0;
}

int images_pull(struct work *work, struct error *err)
{
	if (!order_starts_services(work->order))
		return 0;
	list_each (service, &work->record->release->spec->services) {
		if (!service->image)
			continue;
		if (pull(work, service, err) < 0)
			return error_wrap(err, "cannot pull image '%s'", service->image);
		if (images_check_command(work, service, err) < 0)
			return -1;
	}
	return 0;
}

static int clear_point(const char *path, struct error *err)
{
	return image_root_remove(path, err) < 0 ? -1 : directory_make(path, 0700, err);
}

/* The first start after a restore or a fork has the changes that came with the stack's files. */
static bool keeps_changes(const struct record *record)
{
	return record->checkpoints.replacement != NULL;
}

static int assemble(struct work *work, const struct service *service, unsigned replica,
		    const char *name, const char *point, struct error *err)
{
	const char *data_dir = work->order->data_dir;
	const struct record *record = work->record;
	scoped(image) image = { 0 };

	if (image_load(data_dir, record, service, &image, err) < 0 ||
	    (service_has_dockerfile(service) && build_image_admit(work, service, err) < 0))
		return -1;

	owned(char) files = image_file(data_dir, record, service, IMAGE_ROOT);
	owned(char) spare = image_root_path(record->name, "lower");
	const struct image_overlay overlay = { name, files, point, spare, keeps_changes(record) };

	if (clear_point(point, err) < 0 || clear_point(spare, err) < 0 ||
	    image_overlay_mount(data_dir, record, &overlay, err) < 0 ||
	    image_root_add_sandbox_files(point, record, service, &image, err) < 0)
		return -1;
	return binds_attach(data_dir, record,
			    &(struct binds_request){ service, replica, &image, point }, err);
}

/* A service must be able to start on a full disk, and its root needs a few files. */
static int assemble_with_reserve(struct work *work, const struct service *service, unsigned replica,
				 const char *name, const char *point, struct error *err)
{
	scoped(disk) disk = work_disk(work);
	scoped(error) ignored = { 0 };

	if (disk.storage->lend_reserve(&disk, true, err) < 0)
		return -1;

	int result = assemble(work, service, replica, name, point, err);

	return disk.storage->lend_reserve(&disk, false, result < 0 ? &ignored : err) < 0 ? -1 :
											   result;
}

/* The root is put together under another name, since an `exec` may start in it at any moment. */
static int make_root(struct work *work, const struct service *service, unsigned replica,
		     bool afresh, struct error *err)
{
	owned(char) name = image_root_name(work->record, service, replica);
	owned(char) root = image_root_path(work->record->name, name);
	owned(char) aside = image_root_path(work->record->name, "new");

	if ((!afresh || keeps_changes(work->record)) && mount_is_at(root))
		return 0;
	if (clear_point(root, err) < 0 ||
	    assemble_with_reserve(work, service, replica, name, aside, err) < 0)
		return error_wrap(err, "cannot prepare the image of service '%s'", service->name);
	failpoint("image.root-assembled");
	return mount_bind_tree(aside, root, err) < 0 ? -1 : image_root_remove(aside, err);
}

int images_mount(struct work *work, const struct service *service, unsigned replica, bool afresh,
		 struct error *err)
{
	return service_has_image(service) ? make_root(work, service, replica, afresh, err) : 0;
}

int images_mount_early(struct work *work, struct error *err)
{
	list_each (service, &work->record->release->spec->services) {
		/*
		 * A stack that does not run yet is prepared before its build, which makes its /src
		 * or its image.
		 */
		bool waits = (service->after.count > 0 && service->mounts.count > 0) ||
			     !builds_have(work->order->data_dir, work->record, service) ||
			     !storage_has_copy(work->order->data_dir, work->record, service);

		if (!waits && images_mount(work, service, 1, false, err) < 0)
			return -1;
	}
	return 0;
}

int images_mount_rest(struct work *work, struct error *err)
{
	list_each (service, &work->record->release->spec->services)
		if (images_mount(work, service, 1, false, err) < 0)
			return -1;
	return 0;
}

int images_prune(struct work *work, struct error *err)
{
	const struct record *record = work->record;
	scoped(strings) kept = { 0 };

	/*
	 * The record pins the images of earlier releases until this action has succeeded, so
	 * without a pin or a built image there is no root.
	 */
	if (record->images.count == 0 && !builds_are_claimed(work->order->data_dir, record))
		return 0;
	list_each (service, &record->release->spec->services)
		for (unsigned replica = 1;
		     service_has_image(service) && replica <= service->replicas; replica++) {
			owned(char) name = image_root_name(record, service, replica);

			strings_add(&kept, name);
		}
	if (image_roots_prune(record->name, &kept, err) < 0)
		return -1;
	return image_overlay_prune(work->order->data_dir, record, &kept, err);
}
