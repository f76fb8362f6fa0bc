#include "node/storage/file_disk.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "base/failpoint.h"
#include "base/file.h"
#include "base/log.h"
#include "base/text.h"
#include "base/tree.h"
#include "model/layout.h"
#include "node/filesystem/loop_file.h"
#include "node/filesystem/mounts.h"
#include "node/filesystem/space.h"
#include "node/filesystem/tree_copy.h"
#include "node/filesystem/volume.h"
#include "node/storage/clone.h"
#include "node/storage/inventory.h"
#include "node/storage/mount_point.h"

/* The data is in `plain` if that exists, or else in `volume`, or else in `disk`. */
struct paths {
	const char *home;
	char *disk, *volume, *plain;
	char *new_disk, *new_volume; /* unfinished */
};

static struct paths paths_in(const char *home)
{
	return (struct paths){
		.home = home,
		.disk = text_format("%s/" STACK_DISK, home),
		.volume = text_format("%s/" STACK_VOLUME, home),
		.plain = text_format("%s/" STACK_PLAIN_COPY, home),
		.new_disk = text_format("%s/" DISK_UNFINISHED, home),
		.new_volume = text_format("%s/disk.ext4.new", home),
	};
}

static void paths_release(struct paths *paths)
{
	free(paths->disk);
	free(paths->volume);
	free(paths->plain);
	free(paths->new_disk);
	free(paths->new_volume);
}

static int drop_unfinished(const struct paths *paths, struct error *err)
{
	if (mount_remove(paths->new_disk, err) < 0 || tree_remove(paths->new_disk, err) < 0)
		return -1;
	return file_remove(paths->new_volume, err);
}

static int commit(const struct paths *paths, const char *from, const char *to, struct error *err)
{
	failpoint("disk.made-aside");
	if (rename(from, to) < 0)
		return error_errno(err, "cannot create '%s'", to);
	if (directory_sync(paths->home, err) < 0)
		return -1;
	failpoint("disk.placed");
	return 0;
}

static int adopt_plain(const struct paths *paths, struct error *err)
{
	if (inventory_remove(paths->home, STACK_VOLUME, err) < 0 ||
	    mount_remove(paths->disk, err) < 0 || file_remove(paths->volume, err) < 0 ||
	    mount_point_clear(paths->home, err) < 0 || directory_sync(paths->home, err) < 0)
		return -1;
	return commit(paths, paths->plain, paths->disk, err);
}

/*
 * The volume has been mounted first, so that the kernel has replayed its journal. If e2fsck did
 * that, a host that is still full could keep it from writing the result.
 */
static int check_and_remount(const struct paths *paths, struct error *err)
{
	if (loop_file_unmount(paths->volume, paths->disk, err) < 0)
		return -1;
	if (volume_check(paths->volume, err) < 0)
		return error_wrap(err, "the disk fails its check; copy it and run 'e2fsck -f %s'",
				  paths->volume);
	return volume_mount(paths->volume, paths->disk, err);
}

static int mount_volume(const struct paths *paths, bool suspect, struct error *err)
{
	if (drop_unfinished(paths, err) < 0 ||
	    (file_exists(paths->plain) && adopt_plain(paths, err) < 0))
		return -1;
	if (!file_exists(paths->volume) || mount_is_at(paths->disk))
		return 0;
	if (mount_point_clear(paths->home, err) < 0 || directory_make(paths->disk, 0755, err) < 0 ||
	    volume_mount(paths->volume, paths->disk, err) < 0)
		return space_blame_host(paths->home, err);
	failpoint("disk.mounted");
	if (!suspect && !volume_has_errors(paths->volume))
		return 0;
	log_warning("checking '%s' after an error; its latest writes may be lost", paths->volume);
	return check_and_remount(paths, err) < 0 ? space_blame_host(paths->home, err) : 0;
}

int file_disk_mount(const char *home, struct error *err)
{
	scoped(paths) paths = paths_in(home);

	return mount_volume(&paths, false, err);
}

int file_disk_repair(const char *home, struct error *err)
{
	scoped(paths) paths = paths_in(home);

	return mount_point_close(home, err) < 0 ? -1 : mount_volume(&paths, true, err);
}

int file_disk_open(const char *home, int64_t cap, struct error *err)
{
	scoped(paths) paths = paths_in(home);

	if (file_disk_mount(home, err) < 0)
		return -1;
	if (file_exists(paths.volume))
		return 0;
	if (cap == 0 || file_exists(paths.disk))
		return directory_make(paths.disk, 0755, err);
	if (volume_create(paths.new_volume, volume_size_for(cap), err) < 0 ||
	    commit(&paths, paths.new_volume, paths.volume, err) < 0)
		return -1;
	return file_disk_mount(home, err);
}

bool file_disk_is_closed(const char *home)
{
	scoped(paths) paths = paths_in(home);

	return file_exists(paths.plain) || (file_exists(paths.volume) && !mount_is_at(paths.disk));
}

int file_disk_check(const char *home, int64_t cap, bool *differs, struct error *err)
{
	scoped(paths) paths = paths_in(home);
	bool capped = file_exists(paths.volume);
	struct statvfs system;
	struct stat volume;

	*differs = capped != (cap > 0);
	if (*differs && clone_is_overlay(home))
		return error_set(err, FAULT_INPUT,
				 "a disk cap cannot be added to cloned state, or taken from it");
	if (*differs || !capped)
		return 0;
	if (stat(paths.volume, &volume) < 0 || statvfs(paths.disk, &system) < 0)
		return error_errno(err, "cannot measure '%s'", paths.disk);
	if ((int64_t)(system.f_blocks * system.f_frsize) > volume.st_size)
		return error_set(err, FAULT_TRANSIENT, "the disk cap is not in force on '%s'",
				 paths.disk);
	*differs = volume.st_size != volume_size_for(cap);
	return 0;
}

/*
 * A volume is grown by resizing a copy. A smaller one is made anew, with a journal and tables that
 * suit its size.
 */
static bool grows(const struct paths *paths, int64_t cap)
{
	struct stat volume;

	return stat(paths->volume, &volume) == 0 && volume.st_size < volume_size_for(cap);
}

static int mount_new_volume(const struct paths *paths, int64_t cap, struct error *err)
{
	/* The data that is copied in may have its own lost+found, from an earlier volume. */
	owned(char) lost = text_format("%s/lost+found", paths->new_disk);

	if (volume_create(paths->new_volume, volume_size_for(cap), err) < 0 ||
	    directory_make(paths->new_disk, 0700, err) < 0 ||
	    volume_mount(paths->new_volume, paths->new_disk, err) < 0)
		return -1;
	return tree_remove(lost, err);
}

/* The copy of a volume that grows takes no room where it can be a reflink. */
static int check_room_to_grow(const struct paths *paths, struct error *err)
{
	struct stat volume;

	if (stat(paths->volume, &volume) < 0)
		return error_errno(err, "cannot measure '%s'", paths->volume);
	if (space_is_shared_by_copies(paths->home))
		return 0;
	return space_require_on_host(paths->home, (int64_t)volume.st_blocks * S_BLKSIZE, err);
}

/* Only an empty volume of that size can tell how much of it ext4 leaves for files. */
static int check_room_in_volume(const struct paths *paths, struct space used, int64_t cap,
				struct error *err)
{
	struct space for_root, for_stack;

	if (mount_new_volume(paths, cap, err) < 0 ||
	    space_find_free(paths->new_disk, true, &for_root, err) < 0 ||
	    space_find_free(paths->new_disk, false, &for_stack, err) < 0)
		return -1;
	if (used.bytes > for_root.bytes || used.files > for_root.files)
		return space_refuse_cap(used, for_stack, cap, err);
	return 0;
}

static int check_room(const struct paths *paths, int64_t cap, struct error *err)
{
	struct space used;

	if (grows(paths, cap))
		return check_room_to_grow(paths, err);
	if (space_measure(paths->disk, &used, err) < 0 ||
	    (cap > 0 && check_room_in_volume(paths, used, cap, err) < 0))
		return -1;
	return space_require_on_host(paths->home, used.bytes, err);
}

int file_disk_check_room(const char *home, int64_t cap, struct error *err)
{
	scoped(paths) paths = paths_in(home);
	scoped(error) ignored = { 0 };
	int result = check_room(&paths, cap, err);

	drop_unfinished(&paths, &ignored);
	return result < 0 ? error_wrap(err, "cannot change the disk cap") : 0;
}

/* If the copy has filled the new volume, makes the error say by how much it was too small. */
static int explain_failed_copy(const struct paths *paths, struct space room, int64_t cap,
			       struct error *err)
{
	scoped(error) ignored = { 0 };
	struct space used;

	if (!space_is_exhausted(paths->new_disk) || space_measure(paths->disk, &used, &ignored) < 0)
		return -1;
	return space_refuse_cap(used, room, cap, err);
}

static int copy_to_new_volume(const struct paths *paths, int64_t cap, struct error *err)
{
	struct space room;

	if (mount_new_volume(paths, cap, err) < 0 ||
	    space_find_free(paths->new_disk, false, &room, err) < 0)
		return -1;
	if (tree_copy_exactly(paths->disk, paths->new_disk, err) < 0)
		return explain_failed_copy(paths, room, cap, err);
	/* A further mount shows whether the host accepted the volume's last writes too. */
	if (loop_file_unmount(paths->new_volume, paths->new_disk, err) < 0 ||
	    volume_mount(paths->new_volume, paths->new_disk, err) < 0 ||
	    loop_file_unmount(paths->new_volume, paths->new_disk, err) < 0)
		return -1;
	if (volume_has_errors(paths->new_volume))
		return error_set(err, FAULT_TRANSIENT,
				 "the host's disk did not take the whole copy");

	bool was_plain = !file_exists(paths->volume);

	if ((!was_plain && loop_file_unmount(paths->volume, paths->disk, err) < 0) ||
	    commit(paths, paths->new_volume, paths->volume, err) < 0)
		return -1;
	/* Only here is it certain that the volume has everything that the directory has. */
	return was_plain ? tree_remove(paths->disk, err) : 0;
}

static int grow_volume(const struct paths *paths, int64_t cap, struct error *err)
{
	if (loop_file_unmount(paths->volume, paths->disk, err) < 0 ||
	    volume_copy_grown(paths->volume, paths->new_volume, volume_size_for(cap), err) < 0)
		return -1;
	return commit(paths, paths->new_volume, paths->volume, err);
}

static int remove_cap(const struct paths *paths, struct error *err)
{
	if (directory_make(paths->new_disk, 0700, err) < 0 ||
	    tree_copy_exactly(paths->disk, paths->new_disk, err) < 0)
		return -1;
	return commit(paths, paths->new_disk, paths->plain, err);
}

/*
 * Syncs the disk, so that the stack's last writes get their room on the host before the copy takes
 * it.
 */
static int flush(const char *disk, struct error *err)
{
	owned_fd directory = open(disk, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	if (directory < 0 || syncfs(directory) < 0)
		return error_errno(err, "cannot write to '%s'", disk);
	return 0;
}

int file_disk_convert(const char *home, int64_t cap, struct error *err)
{
	scoped(paths) paths = paths_in(home);
	scoped(error) ignored = { 0 };

	if (flush(paths.disk, err) < 0)
		return -1;
	/* A copy skips mount points, so the overlay is unmounted to have its mount point copied. */
	if (clone_is_overlay(home) && clone_close(home, err) < 0)
		return -1;

	int result = cap == 0		? remove_cap(&paths, err) :
		     grows(&paths, cap) ? grow_volume(&paths, cap, err) :
					  copy_to_new_volume(&paths, cap, err);

	if (result == 0)
		return file_disk_open(home, cap, err);
	space_blame_host(home, err);
	drop_unfinished(&paths, &ignored);
	/*
	 * The cause is nearly always a lack of room, and each retry would stop the stack again. So
	 * it is not retried.
	 */
	err->kind = FAULT_INPUT;
	return error_wrap(err, "cannot change the disk cap");
}
