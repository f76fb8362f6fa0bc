#include "node/storage/pool_disk.h"

#include <inttypes.h>
#include <unistd.h>

#include "base/failpoint.h"
#include "base/file.h"
#include "base/text.h"
#include "base/tree.h"
#include "model/layout.h"
#include "node/filesystem/mounts.h"
#include "node/filesystem/space.h"
#include "node/filesystem/subvolume.h"
#include "node/storage/inventory.h"
#include "node/storage/mount_point.h"
#include "node/storage/pool.h"
#include "spec/fields/quantity.h"

/* The name of STACK_POOL_LINK while the disk from before a migration may still be there. */
#define MIGRATED_LINK "disk.migrated"
#define NOTE_VERSION "1 "

enum { STACK_LEVEL = 1, BLOCK = 4096 };
/* The part of a cap that only Paddock uses, so that it can start a stack whose disk is full. */
enum { RESERVE_PERCENT = 2, RESERVE_MIN = 1 << 20, RESERVE_MAX = 16 << 20 };

static char *path_in(const char *directory, const char *name)
{
	return text_format("%s/%s", directory, name);
}

static bool has_link(const char *home, const char *name)
{
	owned(char) link = path_in(home, name);

	return file_exists(link);
}

bool pool_disk_exists(const char *home)
{
	return has_link(home, STACK_POOL_LINK) || has_link(home, MIGRATED_LINK);
}

bool pool_disk_is_closed(const char *home)
{
	owned(char) point = path_in(home, STACK_DISK);

	return has_link(home, MIGRATED_LINK) || !mount_is_at(point);
}

char *pool_disk_directory(const char *data_dir, const char *incarnation)
{
	return text_format("%s/" LAYOUT_POOL "/%s", data_dir, incarnation);
}

int pool_disk_read_note(const char *subvolume, const char *name, int64_t *value, struct error *err)
{
	owned(char) path = path_in(subvolume, name);
	owned(char) text = file_read_text(path);
	const char *digits = text ? text_after(text, NOTE_VERSION) : NULL;
	uint64_t number = 0;

	if (file_exists(path) && !(digits && text_to_number(digits, INT64_MAX, &number)))
		return error_set(err, FAULT_TRANSIENT, "'%s' is damaged, or of another version",
				 path);
	*value = (int64_t)number;
	return 0;
}

int pool_disk_write_note(const char *subvolume, const char *name, int64_t value, struct error *err)
{
	owned(char) path = path_in(subvolume, name);
	owned(char) text = text_format(NOTE_VERSION "%" PRId64, value);

	return file_replace_text(path, text, (struct file_options){ .durable = true }, err);
}

static uint64_t group_of(const char *incarnation)
{
	return quota_group(STACK_LEVEL, strtoull(incarnation, NULL, 16));
}

/* Opens the quotas, in which the stack then has its group. */
static int open_group(const struct disk *disk, struct quotas *quotas, struct error *err)
{
	uint64_t group = group_of(disk->incarnation), temporary = 0;

	if (pool_open_quotas(disk->data_dir, quotas, &temporary, err) < 0 ||
	    quota_group_create(quotas, group, err) < 0)
		return -1;
	return quota_group_set_member(quotas, temporary, group, disk->temporary, err);
}

int pool_disk_charge(const struct disk *disk, const char *subvolume, struct error *err)
{
	scoped(quotas) quotas = QUOTAS_CLOSED;
	uint64_t id = 0;

	if (open_group(disk, &quotas, err) < 0 || subvolume_id(subvolume, &id, err) < 0)
		return -1;
	return quota_group_set_member(&quotas, group_of(disk->incarnation), id, true, err);
}

int pool_disk_make_subvolume(const struct disk *disk, const char *path, struct error *err)
{
	if (subvolume_create(path, err) < 0)
		return -1;
	return pool_disk_write_note(path, POOL_DISK_OWNER, disk->owner, err);
}

/* Deletes the disk from before the migration, and gives the link its usual name. */
static int finish_adoption(const char *home, struct error *err)
{
	owned(char) migrated = path_in(home, MIGRATED_LINK);
	owned(char) link = path_in(home, STACK_POOL_LINK);
	owned(char) volume = path_in(home, STACK_VOLUME);
	owned(char) files = path_in(home, STACK_DISK);

	if (inventory_remove(home, STACK_VOLUME, err) < 0 || mount_point_close(home, err) < 0 ||
	    file_remove(volume, err) < 0 || tree_remove(files, err) < 0)
		return -1;
	failpoint("migration.original-removed");
	if (file_move(migrated, link, err) < 0)
		return -1;
	return inventory_add(home, STACK_SUBVOLUME, err);
}

int pool_disk_mount(const struct disk *disk, struct error *err)
{
	owned(char) subvolume = path_in(disk->home, STACK_SUBVOLUME);
	owned(char) migrated = path_in(disk->home, MIGRATED_LINK "/" STACK_DISK);
	owned(char) point = path_in(disk->home, STACK_DISK);
	int64_t stored = 0;

	if (pool_mount(disk->data_dir, err) < 0 ||
	    (file_exists(migrated) && finish_adoption(disk->home, err) < 0))
		return -1;
	if (!file_exists(subvolume) || mount_is_at(point))
		return 0;
	if (pool_disk_read_note(subvolume, POOL_DISK_OWNER, &stored, err) < 0 ||
	    mount_point_clear(disk->home, err) < 0 || directory_make(point, 0755, err) < 0 ||
	    mount_for_user(subvolume, stored ? (uid_t)stored : disk->owner, disk->owner, point,
			   err) < 0)
		return -1;
	failpoint("disk.mounted");
	return 0;
}

static int make_link(const struct disk *disk, const char *name, struct error *err)
{
	owned(char) link = path_in(disk->home, name);
	/* It is relative, so that it also works from outside the manager's namespace. */
	owned(char) target = pool_disk_directory("../..", disk->incarnation);

	return file_link(link, target, err) < 0 ? -1 : directory_sync(disk->home, err);
}

int pool_disk_claim(const struct disk *disk, struct error *err)
{
	owned(char) directory = pool_disk_directory(disk->data_dir, disk->incarnation);
	struct pool_space space;

	if (pool_disk_mount(disk, err) < 0)
		return -1;
	if (!pool_measure(disk->data_dir, &space))
		return error_set(err, FAULT_TRANSIENT,
				 "the pool '%s/" LAYOUT_POOL_FILE "' is missing", disk->data_dir);
	if (directory_make(directory, 0700, err) < 0)
		return -1;
	return pool_disk_exists(disk->home) ? 0 : make_link(disk, STACK_POOL_LINK, err);
}

int pool_disk_open(const struct disk *disk, struct error *err)
{
	owned(char) subvolume = path_in(disk->home, STACK_SUBVOLUME);
	owned(char) unfinished = text_format("%s.new", subvolume);

	if (pool_disk_claim(disk, err) < 0)
		return -1;
	if (!file_exists(subvolume) && (subvolume_delete(unfinished, err) < 0 ||
					pool_disk_make_subvolume(disk, unfinished, err) < 0 ||
					file_move(unfinished, subvolume, err) < 0))
		return -1;
	return pool_disk_mount(disk, err);
}

int pool_disk_repair(const struct disk *disk, struct error *err)
{
	if (mount_point_close(disk->home, err) < 0 || pool_repair(disk->data_dir, err) < 0)
		return -1;
	return pool_disk_mount(disk, err);
}

/* The group's limit while nothing is held back. 0 is none. */
static int find_full_limit(const struct disk *disk, int64_t *limit, struct error *err)
{
	owned(char) subvolume = path_in(disk->home, STACK_SUBVOLUME);
	int64_t inherited = 0;

	if (pool_disk_read_note(subvolume, POOL_DISK_INHERITED, &inherited, err) < 0)
		return -1;
	*limit = disk->cap ? MAX(disk->cap - inherited, BLOCK) : 0;
	return 0;
}

int pool_disk_lend_reserve(const struct disk *disk, bool lent, struct error *err)
{
	int64_t reserve = MIN(MAX(disk->cap / 100 * RESERVE_PERCENT, RESERVE_MIN), RESERVE_MAX);
	scoped(quotas) quotas = QUOTAS_CLOSED;
	int64_t limit = 0;

	if (open_group(disk, &quotas, err) < 0 || find_full_limit(disk, &limit, err) < 0)
		return -1;
	if (limit && !lent)
		limit = MAX(limit - reserve, BLOCK);
	return quota_group_set_limit(&quotas, group_of(disk->incarnation), limit, err);
}

int64_t pool_disk_used(const struct disk *disk)
{
	owned(char) subvolume = path_in(disk->home, STACK_SUBVOLUME);
	scoped(quotas) quotas = QUOTAS_CLOSED;
	scoped(error) ignored = { 0 };
	int64_t inherited = 0;

	if (quotas_open(subvolume, &quotas, &ignored) < 0 ||
	    pool_disk_read_note(subvolume, POOL_DISK_INHERITED, &inherited, &ignored) < 0)
		return -1;

	int64_t own = quota_group_used(&quotas, group_of(disk->incarnation));

	return own < 0 ? -1 : own + inherited;
}

/* A stack that has run into its cap is not refused for that: only a cap that is new or lower is. */
static int refuse_lower_cap(const struct disk *disk, const char *subvolume, struct error *err)
{
	scoped(quotas) quotas = QUOTAS_CLOSED;
	int64_t wanted = 0;

	if (open_group(disk, &quotas, err) < 0 || find_full_limit(disk, &wanted, err) < 0)
		return -1;

	int64_t present = quota_group_limit(&quotas, group_of(disk->incarnation));

	if (!wanted || (present > 0 && present <= wanted) || pool_disk_used(disk) <= disk->cap)
		return 0;
	/* Deleted files count until the next commit. */
	if (btrfs_commit(subvolume, err) < 0)
		return -1;

	int64_t used = pool_disk_used(disk);
	owned(char) cap = size_format(disk->cap);

	if (used <= disk->cap)
		return 0;
	return error_set(err, FAULT_INPUT,
			 "cannot change the disk cap: the stack holds %.1fM, more than a disk cap "
			 "of %s has room for",
			 megabytes(used), cap);
}

int pool_disk_apply_cap(const struct disk *disk, bool *differs, struct error *err)
{
	owned(char) subvolume = path_in(disk->home, STACK_SUBVOLUME);

	*differs = false;
	if (pool_disk_charge(disk, subvolume, err) < 0 ||
	    refuse_lower_cap(disk, subvolume, err) < 0)
		return -1;
	return pool_disk_lend_reserve(disk, false, err);
}

int pool_disk_adopt(const struct disk *disk, struct error *err)
{
	/* The cap is set first. The same files may need a little more room here than before. */
	if (pool_disk_lend_reserve(disk, false, err) < 0 || make_link(disk, MIGRATED_LINK, err) < 0)
		return -1;
	failpoint("migration.linked");
	return pool_disk_mount(disk, err);
}

/* `depth` is how many levels of plain directories may be above a subvolume. */
static int delete_subvolumes(const char *directory, unsigned depth, struct error *err)
{
	scoped(strings) names = { 0 };

	if (directory_list(directory, &names, err) < 0)
		return -1;
	list_each (name, &names) {
		owned(char) path = path_in(directory, *name);
		bool leads_on = depth > 0 && !subvolume_is_at(path) && directory_exists(path);

		if ((leads_on ? delete_subvolumes(path, depth - 1, err) :
				subvolume_delete(path, err)) < 0 ||
		    tree_remove(path, err) < 0)
			return -1;
	}
	return 0;
}

/* The directory itself stays, to show pool_disks_sweep() that a group is left. */
int pool_disk_erase(const char *data_dir, const char *incarnation, struct error *err)
{
	owned(char) directory = pool_disk_directory(data_dir, incarnation);
	owned(char) home = layout_stack_path(data_dir, incarnation, NULL);

	if (pool_disk_exists(home) && pool_mount(data_dir, err) < 0)
		return -1;
	if (!file_exists(directory))
		return 0;
	return delete_subvolumes(directory, 2, err) < 0 ? -1 : btrfs_commit(directory, err);
}

int pool_disks_sweep(const char *data_dir, struct error *err)
{
	owned(char) pool = layout_path(data_dir, LAYOUT_POOL);
	scoped(quotas) quotas = QUOTAS_CLOSED;
	scoped(strings) incarnations = { 0 };

	if (quotas_open(pool, &quotas, err) < 0 || quotas_drop_stale_groups(&quotas, err) < 0 ||
	    directory_list(pool, &incarnations, err) < 0)
		return -1;
	list_each (incarnation, &incarnations) {
		owned(char) home = layout_stack_path(data_dir, *incarnation, NULL);
		owned(char) directory = pool_disk_directory(data_dir, *incarnation);

		/* A group with a subvolume stays, and so does a directory with any entry. */
		if (text_is_hex(*incarnation) && !file_exists(home) &&
		    quota_group_remove(&quotas, group_of(*incarnation)))
			rmdir(directory);
	}
	return 0;
}
