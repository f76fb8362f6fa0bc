#include "node/filesystem/volume.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/process.h"
#include "base/text.h"
#include "node/filesystem/file_copy.h"
#include "node/filesystem/loop_file.h"

/*
 * `discard` gives freed blocks back to the host. The reserved blocks are for Paddock, which has the
 * capability to use them. They do not go to user 0, because an overlay writes as that user on the
 * stack's behalf. The last two options make the volume read-only after a write that the host
 * refused, which would otherwise go unnoticed.
 */
#define MOUNT_OPTIONS "discard,noinit_itable,resuid=65535,errors=remount-ro,data_err=abort"

/* The byte of an ext4 file system with the low bits of s_state, and EXT4_ERROR_FS among them. */
enum { STATE_OFFSET = 1024 + 0x3a, STATE_HAS_ERRORS = 0x2 };

enum { BLOCK = 4096, SMALL_VOLUME = 1 << 29, TOOL_TIMEOUT_MS = 10 * 60 * 1000 };

int64_t volume_size_for(int64_t bytes)
{
	return bytes - bytes % BLOCK;
}

#define run_tool(err, ...) run_tool_with((const char *const[]){ __VA_ARGS__, NULL }, err)

static int run_tool_with(const char *const *argv, struct error *err)
{
	scoped(process) tool = { 0 };

	strings_add_array(&tool.argv, argv);
	if (process_run(&tool, NULL, TOOL_TIMEOUT_MS, NULL, err) == 0)
		return 0;
	return err->kind == FAULT_MISSING ? error_hint(err, "install e2fsprogs") : -1;
}

/* The file gets a new inode, so that nothing which still has the old one open can write to it. */
static int create_file(const char *path, int64_t size, int *file, struct error *err)
{
	if (file_remove(path, err) < 0)
		return -1;
	*file = open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	if (*file < 0 || ftruncate(*file, size) < 0)
		return error_errno(err, "cannot create '%s'", path);
	return 0;
}

int volume_create(const char *path, int64_t size, struct error *err)
{
	/* A volume gains inodes only by whole groups of blocks, so a small one has small groups. */
	const char *group = size < SMALL_VOLUME ? "-g2048" : "-g32768";
	owned_fd file = -1;

	/* A sparse file reads as zeros, so nothing needs clearing. */
	if (create_file(path, size, &file, err) < 0 ||
	    run_tool(err, "/sbin/mkfs.ext4", "-qF", "-b4096", "-i8192", "-I256", "-m2", group,
		     "-O^resize_inode,sparse_super2",
		     "-Elazy_itable_init=1,lazy_journal_init=1,nodiscard,num_backup_sb=0",
		     path) < 0)
		return -1;
	return fsync(file) < 0 ? error_errno(err, "cannot write '%s'", path) : 0;
}

bool volume_has_errors(const char *path)
{
	owned_fd file = open(path, O_RDONLY | O_CLOEXEC);
	unsigned char state = 0;

	return file >= 0 && pread(file, &state, 1, STATE_OFFSET) == 1 && (state & STATE_HAS_ERRORS);
}

int volume_check(const char *path, struct error *err)
{
	scoped(error) repaired = { 0 };

	/* e2fsck also fails when it has repaired something, so a second run decides. */
	if (run_tool(&repaired, "/sbin/e2fsck", "-fp", path) == 0)
		return 0;
	return run_tool(err, "/sbin/e2fsck", "-fp", path);
}

int volume_copy_grown(const char *from, const char *to, int64_t size, struct error *err)
{
	owned(char) blocks = text_format("%lld", (long long)size / BLOCK);
	owned_fd original = -1;
	owned_fd copy = -1;
	struct stat status;

	if (loop_file_lock(from, &original, err) < 0 || create_file(to, 0, &copy, err) < 0)
		return -1;
	if (fstat(original, &status) < 0 || file_copy_contents(original, copy, status.st_size) < 0)
		return error_errno(err, "cannot copy '%s'", from);
	if (volume_check(to, err) < 0 || run_tool(err, "/sbin/resize2fs", to, blocks) < 0)
		return -1;
	if (ftruncate(copy, size) < 0 || fsync(copy) < 0)
		return error_errno(err, "cannot write '%s'", to);
	return 0;
}

int volume_mount(const char *path, const char *point, struct error *err)
{
	return loop_file_mount(path, point, "ext4", 0, MOUNT_OPTIONS, err);
}
