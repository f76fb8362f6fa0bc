#include "node/storage/clone.h"

#include <sys/stat.h>
#include <unistd.h>

#include "base/failpoint.h"
#include "base/file.h"
#include "base/log.h"
#include "base/random.h"
#include "base/text.h"
#include "base/tree.h"
#include "base/user_ids.h"
#include "model/layout.h"
#include "node/filesystem/mounts.h"
#include "node/filesystem/tree_copy.h"
#include "node/storage/companions.h"
#include "node/storage/inventory.h"
#include "node/storage/snapshot.h"

/* Below the incarnation's directory. */
#define SPARE STACK_DISK "/spare"

#define METHOD_OVERLAY "1 overlay"
#define METHOD_COPY "1 copy"

enum { SPARE_FILES = 8 };

static char *read_method(const char *home)
{
	owned(char) path = text_format("%s/" STACK_CLONE_METHOD, home);

	return file_read_text(path);
}

static int write_method(const char *home, const char *method, struct error *err)
{
	const struct file_options durable = { .mode = 0600, .durable = true };
	owned(char) path = text_format("%s/" STACK_CLONE_METHOD, home);

	return file_replace_text(path, method, durable, err);
}

int clone_mark_as_copy(const char *directory, struct error *err)
{
	return write_method(directory, METHOD_COPY, err);
}

bool clone_is_overlay(const char *home)
{
	owned(char) method = read_method(home);

	return text_equal(method, METHOD_OVERLAY);
}

/* The top of an overlay has the owner and the mode of its upper layer. */
static int make_upper(const char *upper, const char *original, uid_t owner, struct error *err)
{
	struct stat status;

	if (stat(upper, &status) == 0 && id_belongs_to(status.st_uid, owner))
		return 0;
	if (stat(original, &status) < 0)
		return error_errno(err, "cannot read '%s'", original);
	if (directory_make(upper, status.st_mode & ALLPERMS, err) < 0)
		return -1;
	if (chown(upper, id_in_stack(status.st_uid, owner), id_in_stack(status.st_gid, owner)) < 0)
		return error_errno(err, "cannot give '%s' to user %u", upper, owner);
	return 0;
}

/*
 * Mounting an overlay takes a few inodes, and ext4 reserves none for root. So a few empty files
 * hold inodes while the child runs, and are removed before the next mount.
 */
static void hold_inodes(const char *spare)
{
	mkdir(spare, 0700);
	for (int i = 0; i < SPARE_FILES; i++) {
		owned(char) path = text_format("%s/%d", spare, i);

		mknod(path, S_IFREG | 0600, 0);
	}
}

static int mount_state_overlay(const char *home, const char *original, const struct record *record,
			       struct error *err)
{
	owned(char) lower = text_format("%s/" STACK_LOWER, home);
	owned(char) upper = text_format("%s/" STACK_UPPER, home);
	owned(char) work = text_format("%s/" STACK_WORK, home);
	owned(char) spare = text_format("%s/" SPARE, home);
	owned(char) state = text_format("%s/" STACK_STATE, home);

	if (mount_remove(lower, err) < 0)
		return -1;
	if (mount_is_at(state))
		return 0;
	if (tree_remove(spare, err) < 0 || make_upper(upper, original, record->uid, err) < 0 ||
	    directory_make(work, 0700, err) < 0 || directory_make(state, 0700, err) < 0 ||
	    directory_make(lower, 0700, err) < 0 ||
	    mount_idmapped(original, record->clone.uid, record->uid, lower, err) < 0 ||
	    mount_overlay(lower, upper, work, state, err) < 0)
		return -1;
	hold_inodes(spare);
	failpoint("clone.mounted");
	return mount_remove(lower, err);
}

static int copy_instead(const char *home, const char *original, uid_t owner, struct error *err)
{
	owned(char) state = text_format("%s/" STACK_STATE, home);

	if (clone_close(home, err) < 0 || tree_remove(state, err) < 0 ||
	    directory_make(state, 0700, err) < 0 ||
	    tree_copy_whole(original, state, owner, err) < 0)
		return error_wrap(err, "cannot copy the snapshot, for want of an overlay");
	return 0;
}

static int begin(const char *home, const char *snapshot, const char *original,
		 const struct record *record, struct error *err)
{
	owned(char) state = text_format("%s/" STACK_STATE, home);

	/* An attempt that crashed may have left part of a copy. */
	if (clone_close(home, err) < 0 || tree_remove(state, err) < 0)
		return -1;

	bool overlaid = mount_state_overlay(home, original, record, err) == 0;

	if (!overlaid) {
		log_warning("stack %s gets a full copy of its state: %s", record->name, err->text);
		error_release(err);
		if (copy_instead(home, original, record->uid, err) < 0)
			return -1;
	}
	if (companions_copy(snapshot, home, NULL, err) < 0)
		return -1;
	failpoint("clone.handed-down");
	return write_method(home, overlaid ? METHOD_OVERLAY : METHOD_COPY, err);
}

int clone_open(const char *data_dir, const struct record *record, struct error *err)
{
	const struct clone *clone = &record->clone;

	if (!clone->snapshot)
		return 0;

	owned(char) home = layout_stack_path(data_dir, record->incarnation, NULL);
	owned(char) path = text_format("%s/" STACK_CLONE_METHOD, home);
	owned(char) method = read_method(home);
	owned(char) snapshot = snapshot_path(data_dir, clone->incarnation, clone->snapshot);
	owned(char) original = text_format("%s/" SNAPSHOT_STATE, snapshot);

	if (text_equal(method, METHOD_COPY))
		return 0;
	if (snapshot_check(snapshot, err) < 0)
		return -1;
	if (!file_exists(path))
		return begin(home, snapshot, original, record, err);
	if (!text_equal(method, METHOD_OVERLAY))
		return error_set(err, FAULT_TRANSIENT, "'%s' is unreadable, or of another version",
				 path);
	return mount_state_overlay(home, original, record, err);
}

int clone_close(const char *home, struct error *err)
{
	owned(char) lower = text_format("%s/" STACK_LOWER, home);
	owned(char) state = text_format("%s/" STACK_STATE, home);

	return mount_remove(lower, err) < 0 ? -1 : mount_remove(state, err);
}

/*
 * True if the upper layer has files. A child that got a copy may have an empty one, from the failed
 * mount.
 */
static bool has_changes(const char *home)
{
	owned(char) upper = text_format("%s/" STACK_UPPER, home);
	scoped(error) ignored = { 0 };
	scoped(strings) names = { 0 };

	return directory_list(upper, &names, &ignored) < 0 || names.count > 0;
}

bool clone_has_upper(const char *home)
{
	owned(char) method = read_method(home);

	return method ? text_equal(method, METHOD_OVERLAY) : has_changes(home);
}

int clone_find_missing(const char *data_dir, const struct record *record, struct strings *paths,
		       struct error *err)
{
	const struct clone *clone = &record->clone;

	if (!clone->snapshot)
		return 0;

	owned(char) home = layout_stack_path(data_dir, record->incarnation, NULL);
	owned(char) snapshot = snapshot_path(data_dir, clone->incarnation, clone->snapshot);
	owned(char) method = read_method(home);

	if (text_equal(method, METHOD_COPY))
		return 0;
	return snapshot_find_missing(snapshot, !method, paths, err);
}

int clone_restore_method(const char *home, struct error *err)
{
	owned(char) path = text_format("%s/" STACK_CLONE_METHOD, home);

	if (file_exists(path))
		return 0;
	return write_method(home, has_changes(home) ? METHOD_OVERLAY : METHOD_COPY, err);
}

/*
 * Without the snapshot, the changes are only part of the data, so the child must not start on them.
 */
static int set_changes_aside(const char *home, char **set_aside, struct error *err)
{
	owned(char) upper = text_format("%s/" STACK_UPPER, home);
	owned(char) suffix = random_hex(4);

	if (!has_changes(home))
		return 0;
	*set_aside = text_format("%s.%s", upper, suffix);
	return rename(upper, *set_aside) < 0 ? error_errno(err, "cannot move '%s'", upper) : 0;
}

int clone_restart(const char *data_dir, const struct record *record, bool *from_snapshot,
		  char **set_aside, struct error *err)
{
	const struct clone *clone = &record->clone;

	if (!clone->snapshot)
		return 0;

	owned(char) home = layout_stack_path(data_dir, record->incarnation, NULL);
	owned(char) path = text_format("%s/" STACK_CLONE_METHOD, home);
	owned(char) snapshot = snapshot_path(data_dir, clone->incarnation, clone->snapshot);
	scoped(strings) lost = { 0 };

	if (snapshot_find_missing(snapshot, true, &lost, err) < 0 ||
	    set_changes_aside(home, set_aside, err) < 0)
		return -1;
	*from_snapshot = lost.count == 0;
	if (!*from_snapshot)
		return write_method(home, METHOD_COPY, err);
	if (inventory_remove(home, STACK_CLONE_METHOD, err) < 0)
		return -1;
	return file_remove(path, err);
}
