#include "node/storage/image_overlay.h"

#include <sys/stat.h>

#include "base/file.h"
#include "base/log.h"
#include "base/random.h"
#include "base/text.h"
#include "base/tree.h"
#include "model/layout.h"
#include "node/filesystem/mounts.h"
#include "node/filesystem/tree_copy.h"

/*
 * An `exec` may still be writing there. If the removal fails, the directory is renamed, and the
 * next prune removes it.
 */
static int drop(const char *directory, struct error *err)
{
	owned(char) mark = random_hex(4);
	owned(char) aside = text_format("%s.%s", directory, mark);
	scoped(error) ignored = { 0 };

	if (tree_remove(directory, &ignored) == 0 || rename(directory, aside) == 0)
		return 0;
	return error_errno(err, "cannot remove '%s'", directory);
}

static int mount_as_overlay(const char *directory, const struct image_overlay *overlay, uid_t owner,
			    struct error *err)
{
	owned(char) upper = text_format("%s/upper", directory);
	owned(char) work = text_format("%s/work", directory);
	struct stat image;

	if (stat(overlay->image, &image) < 0)
		return error_errno(err, "cannot read '%s'", overlay->image);
	if (directory_make(upper, 0755, err) < 0 || directory_make(work, 0700, err) < 0 ||
	    mount_idmapped(overlay->image, image.st_uid, owner, overlay->spare_point, err) < 0)
		return -1;

	int result = mount_volatile_overlay(overlay->spare_point, upper, work, overlay->point, err);

	return mount_remove(overlay->spare_point, err) < 0 ? -1 : result;
}

static int copy_instead(const char *directory, const struct image_overlay *overlay, uid_t owner,
			struct error *err)
{
	owned(char) copy = text_format("%s/copy", directory);
	scoped(error) ignored = { 0 };

	if (!file_exists(copy) && (directory_make(copy, 0700, err) < 0 ||
				   tree_copy_whole(overlay->image, copy, owner, err) < 0)) {
		tree_remove(copy, &ignored);
		return error_wrap(err, "cannot copy the image, for want of an overlay");
	}
	return mount_bind_tree(copy, overlay->point, err);
}

int image_overlay_mount(const char *data_dir, const struct record *record,
			const struct image_overlay *overlay, struct error *err)
{
	owned(char) all = layout_stack_path(data_dir, record->incarnation, STACK_ROOTS);
	owned(char) directory = text_format("%s/%s", all, overlay->name);
	/* The scratch directory of a volatile overlay says that it must not be mounted again. */
	owned(char) work = text_format("%s/work", directory);

	if (directory_make(all, 0700, err) < 0 ||
	    drop(overlay->keeps_changes ? work : directory, err) < 0 ||
	    directory_make(directory, 0700, err) < 0)
		return -1;
	if (mount_as_overlay(directory, overlay, record->uid, err) == 0)
		return 0;
	log_warning("stack %s gets a full copy of an image: %s", record->name, err->text);
	error_release(err);
	return copy_instead(directory, overlay, record->uid, err);
}

int image_overlay_prune(const char *data_dir, const struct record *record,
			const struct strings *kept, struct error *err)
{
	owned(char) all = layout_stack_path(data_dir, record->incarnation, STACK_ROOTS);
	scoped(strings) names = { 0 };

	if (directory_list(all, &names, err) < 0)
		return -1;
	list_each (name, &names) {
		owned(char) directory = text_format("%s/%s", all, *name);

		if (!(kept && strings_contain(kept, *name)) && drop(directory, err) < 0)
			return -1;
	}
	return 0;
}
