#include "node/storage/pool.h"

#include <fcntl.h>
#include <linux/btrfs.h>
#include <linux/magic.h>
#include <sys/ioctl.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "base/failpoint.h"
#include "base/file.h"
#include "base/log.h"
#include "base/process.h"
#include "base/text.h"
#include "model/layout.h"
#include "node/filesystem/loop_file.h"
#include "node/filesystem/mounts.h"
#include "node/filesystem/space.h"
#include "node/filesystem/subvolume.h"
#include "node/storage/mount_point.h"

/* With `discard`, the file would give room back that it could not be sure to get again. */
#define MOUNT_OPTIONS "nodiscard"

enum { MKFS_TIMEOUT_MS = 5 * 60 * 1000, BLOCK = 4096, TEMPORARY_LEVEL = 2 };
enum { HEADROOM_PERCENT = 10, HEADROOM_MIN = 64 << 20 };
#define SMALL_POOL ((int64_t)32 << 30)
#define HEADROOM_MAX ((int64_t)16 << 30)

static bool is_btrfs(const char *path)
{
	struct statfs system;

	return statfs(path, &system) == 0 && system.f_type == BTRFS_SUPER_MAGIC;
}

/* The data directory need not exist yet. */
static bool can_hold_pool(const char *data_dir)
{
	owned(char) existing = path_nearest_existing(data_dir);
	scoped(quotas) quotas = QUOTAS_CLOSED;
	scoped(error) ignored = { 0 };

	return is_btrfs(existing) && quotas_are_supported() &&
	       quotas_open(existing, &quotas, &ignored) == 0 && !quotas_are_full(&quotas);
}

int pool_choose(const char *data_dir, const struct storage_config *config, bool *chosen,
		struct error *err)
{
	owned(char) file = layout_path(data_dir, LAYOUT_POOL_FILE);

	if (config->pool_bytes && !quotas_are_supported()) {
		error_set(err, FAULT_INPUT,
			  "this kernel cannot enforce disk caps in a pool: it lacks the simple "
			  "quotas of btrfs");
		return error_hint(err, "use Linux 6.7 or later, or take 'storage' out of the "
				       "host's file");
	}
	*chosen = config->pool_bytes || (config->choice == STORAGE_AUTO &&
					 (file_exists(file) || can_hold_pool(data_dir)));
	return 0;
}

/* Adds the directories of the incarnations whose disks are in the pool. */
static int list_members(const char *data_dir, struct strings *homes, struct error *err)
{
	owned(char) stacks = layout_path(data_dir, LAYOUT_STACKS);
	scoped(strings) incarnations = { 0 };

	if (directory_list(stacks, &incarnations, err) < 0)
		return -1;
	list_each (incarnation, &incarnations) {
		owned(char) link = layout_stack_path(data_dir, *incarnation, STACK_POOL_LINK);

		if (file_exists(link))
			strings_addf(homes, "%s/%s", stacks, *incarnation);
	}
	return 0;
}

/*
 * Gives the file all of its blocks. If the host's disk filled up below a sparse one, the whole pool
 * would turn read-only.
 */
static int allocate(const char *path, int64_t size, struct error *err)
{
	owned_fd file = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
	struct space host;
	struct stat status;

	if (file < 0 || fstat(file, &status) < 0)
		return error_errno(err, "cannot open '%s'", path);
	/* This fails on other file systems, which need no telling. */
	if (status.st_size == 0)
		btrfs_overwrite_in_place(file);

	int64_t lacking = size - (int64_t)status.st_blocks * S_BLKSIZE;

	if (lacking <= 0 && status.st_size >= size)
		return 0;
	if (space_find_free(path, false, &host, err) < 0)
		return -1;
	if (host.bytes < lacking)
		return error_set(
			err, FAULT_INPUT,
			"the pool needs %.0fM more of the host's disk, which has %.0fM free",
			megabytes(lacking), megabytes(host.bytes));
	if (fallocate(file, 0, 0, size) < 0 || fsync(file) < 0)
		return error_errno(err, "cannot allocate '%s'", path);
	return 0;
}

/*
 * btrfs sets room aside for either data or metadata, in steps of up to a tenth of a small file
 * system. One such step could take all of the headroom from the metadata, and no file could be made
 * however much was free. With --mixed both share all room, which is slower in a large pool.
 */
static int format(const char *path, int64_t size, struct error *err)
{
	scoped(process) mkfs = { 0 };

	strings_add_many(&mkfs.argv, POOL_MKFS, "--quiet", "--nodiscard", "--label=paddock",
			 "--metadata=single", "--data=single", path);
	if (size < SMALL_POOL)
		strings_add(&mkfs.argv, "--mixed");
	if (process_run(&mkfs, NULL, MKFS_TIMEOUT_MS, NULL, err) == 0)
		return 0;
	return err->kind == FAULT_MISSING ? error_hint(err, "install btrfs-progs") : -1;
}

static int create(const char *file, int64_t size, struct error *err)
{
	owned(char) unfinished = text_format("%s.new", file);
	scoped(error) ignored = { 0 };

	if (file_remove(unfinished, err) < 0 || allocate(unfinished, size, err) < 0 ||
	    format(unfinished, size, err) < 0) {
		file_remove(unfinished, &ignored);
		return error_wrap(err, "cannot make the pool");
	}
	failpoint("pool.formatted");
	return file_move(unfinished, file, err);
}

/* Has the mounted file system use all of its file. */
static int fill_file(const char *pool, const char *file, struct error *err)
{
	struct btrfs_ioctl_vol_args request = { .name = "max" };
	scoped(quotas) opened = QUOTAS_CLOSED;
	scoped(strings) names = { 0 };
	struct statfs system;
	struct stat status;

	if (statfs(pool, &system) < 0 || stat(file, &status) < 0)
		return error_errno(err, "cannot measure the pool");
	if ((int64_t)(system.f_blocks * system.f_bsize) >= status.st_size)
		return 0;
	failpoint("pool.file-grown");
	if (quotas_open(pool, &opened, err) < 0)
		return -1;

	owned(char) devices = text_format("%s/devices", opened.sysfs);

	if (directory_list(devices, &names, err) < 0)
		return -1;
	list_each (name, &names)
		if (loop_device_refresh_size(*name, err) < 0)
			return -1;
	if (ioctl(opened.directory, BTRFS_IOC_RESIZE, &request) < 0)
		return error_errno(err, "cannot enlarge the pool");
	return 0;
}

/* A smaller size leaves the pool as it is. */
static int provide_file(const char *file, int64_t wanted, struct error *err)
{
	int64_t size = wanted - wanted % BLOCK;
	struct stat status;

	if (stat(file, &status) < 0)
		return create(file, size, err);
	if (size > status.st_size)
		return allocate(file, size, err) < 0 ? error_wrap(err, "cannot enlarge the pool") :
						       0;
	if (wanted && size < status.st_size)
		log_warning("the pool keeps its size of %.0fM, since it cannot shrink",
			    megabytes(status.st_size));

	/* A copy of the file may be sparse. */
	scoped(error) sparse = { 0 };

	if (allocate(file, status.st_size, &sparse) < 0)
		log_warning("%s", sparse.text);
	return 0;
}

static int open_pool(const char *data_dir, struct error *err)
{
	owned(char) pool = layout_path(data_dir, LAYOUT_POOL);
	owned(char) file = layout_path(data_dir, LAYOUT_POOL_FILE);

	if (directory_make(pool, 0700, err) < 0 || pool_mount(data_dir, err) < 0 ||
	    (file_exists(file) && fill_file(pool, file, err) < 0))
		return -1;
	return pool_keep_headroom(data_dir, err);
}

int pool_set_up(const char *data_dir, const struct storage_config *config, bool *chosen,
		struct error *err)
{
	owned(char) file = layout_path(data_dir, LAYOUT_POOL_FILE);
	scoped(strings) members = { 0 };
	scoped(error) failure = { 0 };
	struct pool_space space;

	if (list_members(data_dir, &members, err) < 0)
		return -1;
	/* A new pool would hide the data that the stacks have, or the fact that it is lost. */
	if (config->pool_bytes && !file_exists(file) && members.count > 0) {
		*chosen = pool_measure(data_dir, &space);
		log_warning("'%s' is not made, since stacks have their data in an earlier pool",
			    file);
	} else if ((config->pool_bytes || file_exists(file)) &&
		   provide_file(file, config->pool_bytes, err) < 0) {
		return -1;
	}
	/* Stacks must expire and stop even so. Each that needs the pool will fail, and say why. */
	if ((*chosen || file_exists(file)) && open_pool(data_dir, &failure) < 0)
		log_warning("cannot open the pool: %s", failure.text);
	return 0;
}

/* Executors of several stacks may find the pool closed at once. */
static int lock_pool(const char *data_dir, int *lock, struct error *err)
{
	owned(char) stacks = layout_path(data_dir, LAYOUT_STACKS);

	*lock = directory_lock(stacks, LOCK_EX, err);
	return *lock < 0 ? -1 : 0;
}

bool pool_is_closed(const char *data_dir)
{
	owned(char) pool = layout_path(data_dir, LAYOUT_POOL);
	owned(char) file = layout_path(data_dir, LAYOUT_POOL_FILE);

	return file_exists(file) && !mount_is_at(pool);
}

int pool_mount(const char *data_dir, struct error *err)
{
	owned(char) pool = layout_path(data_dir, LAYOUT_POOL);
	owned(char) file = layout_path(data_dir, LAYOUT_POOL_FILE);
	owned_fd lock = -1;

	if (pool_is_closed(data_dir) && lock_pool(data_dir, &lock, err) < 0)
		return -1;
	if (lock < 0 || !pool_is_closed(data_dir))
		return 0;
	if (directory_make(pool, 0700, err) < 0 ||
	    loop_file_mount(file, pool, "btrfs", MS_NOATIME, MOUNT_OPTIONS, err) < 0)
		return -1;
	/* The files of a clone belong to its parent's user, who must not find a way to them. */
	return chmod(pool, 0700) < 0 ? error_errno(err, "cannot write to '%s'", pool) : 0;
}

int pool_unmount(const char *data_dir, struct error *err)
{
	owned(char) pool = layout_path(data_dir, LAYOUT_POOL);
	owned(char) file = layout_path(data_dir, LAYOUT_POOL_FILE);

	return file_exists(file) ? mount_remove(pool, err) : 0;
}

static int close_if_read_only(const char *data_dir, struct error *err)
{
	owned(char) pool = layout_path(data_dir, LAYOUT_POOL);
	owned(char) file = layout_path(data_dir, LAYOUT_POOL_FILE);
	scoped(strings) members = { 0 };
	owned_fd lock = -1;

	if (lock_pool(data_dir, &lock, err) < 0)
		return -1;
	if (pool_is_closed(data_dir) || !mount_is_read_only(pool))
		return 0;
	if (!file_exists(file))
		return error_set(err, FAULT_TRANSIENT,
				 "'%s' is read-only; make the host's file system writable again",
				 pool);
	if (list_members(data_dir, &members, err) < 0)
		return -1;
	log_warning("mounting the pool again after an error; its latest writes may be lost");
	list_each (home, &members)
		if (mount_point_close(*home, err) < 0)
			return -1;
	return pool_unmount(data_dir, err);
}

int pool_repair(const char *data_dir, struct error *err)
{
	return close_if_read_only(data_dir, err) < 0 ? -1 : pool_mount(data_dir, err);
}

bool pool_measure(const char *data_dir, struct pool_space *space)
{
	owned(char) pool = layout_path(data_dir, LAYOUT_POOL);
	struct statfs system;

	if (pool_is_closed(data_dir) || statfs(pool, &system) < 0 ||
	    system.f_type != BTRFS_SUPER_MAGIC)
		return false;
	space->size = (int64_t)(system.f_blocks * system.f_bsize);
	space->free = (int64_t)(system.f_bavail * system.f_bsize);
	space->headroom = MIN(MAX(space->size / 100 * HEADROOM_PERCENT, HEADROOM_MIN),
			      HEADROOM_MAX);
	return true;
}

int pool_open_quotas(const char *data_dir, struct quotas *quotas, uint64_t *temporary,
		     struct error *err)
{
	owned(char) pool = layout_path(data_dir, LAYOUT_POOL);
	struct stat status;

	if (quotas_open(pool, quotas, err) < 0 || quotas_enable(quotas, err) < 0)
		return -1;
	if (fstat(quotas->directory, &status) < 0)
		return error_errno(err, "cannot look at '%s'", pool);
	/* Several data directories may share a file system. */
	*temporary = quota_group(TEMPORARY_LEVEL, status.st_ino);
	return quota_group_create(quotas, *temporary, err);
}

int pool_keep_headroom(const char *data_dir, struct error *err)
{
	owned(char) pool = layout_path(data_dir, LAYOUT_POOL);
	scoped(quotas) quotas = QUOTAS_CLOSED;
	struct pool_space space;
	uint64_t temporary = 0;

	/* Only after a commit do the free space and the group's use tell of the same writes. */
	if (pool_open_quotas(data_dir, &quotas, &temporary, err) < 0 || btrfs_commit(pool, err) < 0)
		return -1;

	int64_t used = quota_group_written(&quotas, temporary);

	if (used < 0 || !pool_measure(data_dir, &space))
		return error_set(err, FAULT_TRANSIENT, "cannot measure the pool");
	return quota_group_set_limit(&quotas, temporary,
				     MAX(used + space.free - space.headroom, BLOCK), err);
}
