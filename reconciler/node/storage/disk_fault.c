#include "node/storage/disk_fault.h"

#include <sys/stat.h>

#include "base/file.h"
#include "base/text.h"
#include "model/layout.h"
#include "node/filesystem/loop_file.h"
#include "node/filesystem/mounts.h"
#include "node/storage/clone.h"
#include "node/storage/missing.h"
#include "node/storage/pool_disk.h"
#include "node/storage/snapshot.h"

#define INODES_VERSION "1"

static void add_inode(const char *path, struct buffer *inodes)
{
	struct stat status;

	if (stat(path, &status) == 0)
		buffer_printf(inodes, " %ju:%ju", (uintmax_t)status.st_dev,
			      (uintmax_t)status.st_ino);
}

/*
 * A running stack's mounts keep the directories that they were made of, even if others take their
 * paths. Comparing inodes shows that.
 */
static char *inodes_of_state(const char *data_dir, const struct record *record)
{
	const struct clone *clone = &record->clone;
	owned(char) home = layout_stack_path(data_dir, record->incarnation, NULL);
	owned(char) state = layout_stack_path(data_dir, record->incarnation, STACK_STATE);
	struct buffer inodes = { 0 };

	buffer_add_text(&inodes, INODES_VERSION);
	add_inode(state, &inodes);
	if (clone->snapshot && clone_is_overlay(home)) {
		owned(char) upper = layout_stack_path(data_dir, record->incarnation, STACK_UPPER);
		owned(char) snapshot = snapshot_path(data_dir, clone->incarnation, clone->snapshot);
		owned(char) lower = text_format("%s/" SNAPSHOT_STATE, snapshot);

		add_inode(upper, &inodes);
		add_inode(lower, &inodes);
	}
	return buffer_take(&inodes);
}

void disk_fault_note_start(const char *data_dir, const struct record *record)
{
	owned(char) path = layout_stack_path(data_dir, record->incarnation, STACK_INODES);
	owned(char) noted = file_read_text(path);
	owned(char) inodes = inodes_of_state(data_dir, record);
	scoped(error) ignored = { 0 };

	if (!text_equal(noted, inodes) &&
	    file_replace_text(path, inodes, (struct file_options){ .mode = 0600 }, &ignored) < 0)
		file_remove(path, &ignored);
}

static bool state_is_replaced(const char *data_dir, const struct record *record)
{
	owned(char) path = layout_stack_path(data_dir, record->incarnation, STACK_INODES);
	owned(char) noted = file_read_text(path);
	owned(char) inodes = inodes_of_state(data_dir, record);

	return noted && !text_equal(noted, inodes);
}

enum disk_fault disk_fault_find(const char *data_dir, const struct record *record)
{
	owned(char) home = layout_stack_path(data_dir, record->incarnation, NULL);
	owned(char) volume = layout_stack_path(data_dir, record->incarnation, STACK_VOLUME);
	owned(char) disk = layout_stack_path(data_dir, record->incarnation, STACK_DISK);
	owned(char) state = layout_stack_path(data_dir, record->incarnation, STACK_STATE);
	bool capped = file_exists(volume);

	if ((capped || pool_disk_exists(home)) && !mount_is_at(disk))
		return DISK_UNMOUNTED;
	if (capped && loop_file_is_unused(volume))
		return DISK_REPLACED;
	if (mount_is_read_only(disk) || mount_is_read_only(state))
		return DISK_READ_ONLY;
	if (record->clone.snapshot && clone_is_overlay(home) && !mount_is_at(state))
		return DISK_UNMOUNTED;
	return state_is_replaced(data_dir, record) ? DISK_REPLACED : DISK_SOUND;
}

const char *disk_fault_describe(enum disk_fault fault)
{
	switch (fault) {
	case DISK_SOUND:
		break;
	case DISK_READ_ONLY:
		return "its disk has become read-only, and its latest writes may be lost";
	case DISK_UNMOUNTED:
		return "its disk is no longer mounted";
	case DISK_REPLACED:
		return "its data was replaced while it ran, and it still uses the earlier files";
	}
	return NULL;
}

char *storage_fault(const char *data_dir, const struct record *record)
{
	scoped(error) missing = { 0 };

	if (missing_refuse(data_dir, record, &missing) < 0)
		return take(missing.text);
	return text_copy(disk_fault_describe(disk_fault_find(data_dir, record)));
}
