#include "node/storage/loss.h"

#include "base/file.h"
#include "base/text.h"
#include "base/tree.h"
#include "model/layout.h"
#include "node/storage/clone.h"
#include "node/storage/disk.h"
#include "node/storage/expected.h"
#include "node/storage/inventory.h"
#include "node/storage/missing.h"
#include "node/storage/mount_point.h"
#include "node/storage/storage.h"

static bool has_mounted_disk(const struct strings *names)
{
	return strings_contain(names, STACK_VOLUME) || strings_contain(names, STACK_SUBVOLUME);
}

int loss_assess(const char *data_dir, const struct record *record, struct loss *loss,
		struct error *err)
{
	owned(char) home = layout_stack_path(data_dir, record->incarnation, NULL);
	owned(char) markers = layout_stack_path(data_dir, record->incarnation, STACK_MARKERS);
	scoped(disk) disk = disk_of(data_dir, record, false);
	scoped(strings) expected = { 0 };
	scoped(strings) of_snapshot = { 0 };

	if (storage_claim(data_dir, record->incarnation, err) < 0 ||
	    expected_adopt(data_dir, record, err) < 0 || inventory_read(home, &expected, err) < 0 ||
	    directory_make(markers, 0700, err) < 0)
		return -1;
	/* A mount outlives the file or the layer that it was made of, and would hide the loss. */
	if ((record->clone.snapshot || has_mounted_disk(&expected)) &&
	    (mount_point_close(home, err) < 0 || disk.storage->mount(&disk, err) < 0))
		return -1;
	if (strings_contain(&expected, STACK_CLONE_METHOD) && clone_restore_method(home, err) < 0)
		return -1;
	if (clone_find_missing(data_dir, record, &of_snapshot, err) < 0)
		return -1;
	list_each (name, &expected)
		if (missing_is(data_dir, record, *name))
			strings_add(&loss->names, *name);
	loss->of_state = of_snapshot.count > 0 ||
			 missing_is(data_dir, record,
				    clone_is_overlay(home) ? STACK_UPPER : STACK_STATE);
	return 0;
}

static int forget_markers(const char *home, struct error *err)
{
	owned(char) markers = text_format("%s/" STACK_MARKERS, home);
	scoped(strings) names = { 0 };

	if (inventory_read(home, &names, err) < 0)
		return -1;
	list_each (name, &names)
		if (text_after(*name, STACK_MARKERS) && inventory_remove(home, *name, err) < 0)
			return -1;
	return tree_remove(markers, err) < 0 ? -1 : directory_sync(home, err);
}

static int forget_state(const char *data_dir, const struct record *record, struct loss *loss,
			struct error *err)
{
	owned(char) home = layout_stack_path(data_dir, record->incarnation, NULL);

	if (forget_markers(home, err) < 0 ||
	    clone_restart(data_dir, record, &loss->from_snapshot, &loss->set_aside, err) < 0 ||
	    inventory_remove(home, STACK_UPPER, err) < 0)
		return -1;
	return inventory_remove(home, STACK_STATE, err);
}

int loss_accept(const char *data_dir, const struct record *record, struct loss *loss,
		struct error *err)
{
	owned(char) home = layout_stack_path(data_dir, record->incarnation, NULL);
	scoped(disk) disk = disk_of(data_dir, record, false);

	if (has_mounted_disk(&loss->names))
		disk_forget_lost(&disk);
	if (loss->of_state && forget_state(data_dir, record, loss, err) < 0)
		return -1;
	list_each (name, &loss->names)
		if (inventory_remove(home, *name, err) < 0)
			return -1;
	return 0;
}

void loss_release(struct loss *loss)
{
	strings_release(&loss->names);
	free(loss->set_aside);
}
