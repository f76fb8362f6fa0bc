#include "base/tree.h"

#include <dirent.h>
#include <fcntl.h>
#include <linux/openat2.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/file.h"
#include "base/random.h"
#include "base/text.h"
#include "base/user_ids.h"

static int open_with(int directory, const char *path, int flags, uint64_t resolve)
{
	/* O_PATH takes no other flags, and opens nothing that could block. */
	int careful = flags & O_PATH ? 0 : O_NONBLOCK | O_NOCTTY;
	struct open_how how = {
		.flags = (unsigned)(flags | careful | O_CLOEXEC),
		.mode = flags & O_CREAT ? 0600 : 0,
		.resolve = resolve,
	};

	return (int)syscall(SYS_openat2, directory, path, &how, sizeof(how));
}

int tree_open(int directory, const char *path, int flags)
{
	return open_with(directory, path, flags | O_NOFOLLOW,
			 RESOLVE_BENEATH | RESOLVE_NO_SYMLINKS | RESOLVE_NO_XDEV);
}

int tree_open_joined(const char *path)
{
	const char *joint = strstr(path, TREE_JOINT);
	owned(char) trusted = joint ? text_slice(path, (size_t)(joint - path)) : text_copy(path);
	owned_fd top = open(trusted, O_PATH | O_DIRECTORY | O_CLOEXEC);

	if (top < 0 || !joint)
		return fd_take(&top);
	return tree_open(top, joint + strlen(TREE_JOINT), O_PATH | O_DIRECTORY);
}

int tree_open_inside(int root, const char *path, int flags)
{
	enum { ATTEMPTS = 100 };
	int fd = -1;

	/*
	 * Try again: the kernel fails a lookup of ".." if anything on the machine is renamed or
	 * mounted meanwhile.
	 */
	for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
		fd = open_with(root, path, flags, RESOLVE_IN_ROOT | RESOLVE_NO_MAGICLINKS);
		if (fd >= 0 || errno != EAGAIN)
			break;
	}
	return fd;
}

static int check_group(int directory, uid_t owner)
{
	struct stat status;

	if (fstat(directory, &status) < 0)
		return -1;
	errno = EPERM;
	return id_belongs_to(status.st_gid, owner) ? 0 : -1;
}

int tree_make(int top, const char *path, int (*opener)(int, const char *, int), uid_t owner)
{
	const int flags = O_RDONLY | O_DIRECTORY;
	owned_fd directory = opener(top, ".", flags);
	scoped(strings) names = { 0 };
	scoped(buffer) so_far = { 0 };

	strings_split(&names, path, "/");
	buffer_add_text(&so_far, ".");
	list_each (name, &names) {
		owned_fd parent = fd_take(&directory);

		if (parent < 0)
			break;
		buffer_printf(&so_far, "/%s", *name);
		directory = opener(top, so_far.data, flags);
		if (directory < 0 && errno == ENOENT && check_group(parent, owner) == 0 &&
		    mkdirat(parent, *name, 0755) == 0 &&
		    fchownat(parent, *name, owner, owner, AT_SYMLINK_NOFOLLOW) == 0)
			directory = opener(top, so_far.data, flags);
	}
	return fd_take(&directory);
}

int tree_create(int directory, const char *name, uid_t owner)
{
	if (check_group(directory, owner) < 0)
		return -1;

	owned_fd file = tree_open(directory, name, O_WRONLY | O_CREAT | O_EXCL);

	if (file < 0 || fchmod(file, 0644) < 0 || fchown(file, owner, owner) < 0)
		return -1;
	return fd_take(&file);
}

/*
 * A directory deeper than this is moved to the top of the tree and removed from there, which bounds
 * the descriptors and the stack that a removal needs.
 */
enum { DEPTH_MAX = 64 };

DEFINE_OWNED_AS(directory, DIR, closedir)

static int remove_entry(int top, int parent, const char *name, unsigned depth);

static int empty_directory(int top, DIR *directory, unsigned depth)
{
	for (const struct dirent *entry = readdir(directory); entry; entry = readdir(directory)) {
		if (text_equal(entry->d_name, ".") || text_equal(entry->d_name, ".."))
			continue;
		if (remove_entry(top, dirfd(directory), entry->d_name, depth + 1) < 0)
			return -1;
	}
	return 0;
}

static int remove_entry(int top, int parent, const char *name, unsigned depth)
{
	if (unlinkat(parent, name, 0) == 0 || errno == ENOENT)
		return 0;
	if (errno != EISDIR)
		return -1;
	if (depth == DEPTH_MAX) {
		owned(char) fresh = random_hex(12);

		return renameat(parent, name, top, fresh);
	}

	owned_fd fd = tree_open(parent, name, O_RDONLY | O_DIRECTORY);
	owned(directory) directory = fd < 0 ? NULL : fdopendir(fd);

	if (!directory)
		return -1;
	fd_take(&fd);
	if (depth == 0)
		top = dirfd(directory);
	for (;;) {
		if (empty_directory(top, directory, depth) < 0)
			return -1;
		if (unlinkat(parent, name, AT_REMOVEDIR) == 0)
			return 0;
		/*
		 * Only the top directory gets new entries meanwhile: the deep ones that were moved
		 * up.
		 */
		if (errno != ENOTEMPTY || depth > 0)
			return -1;
		rewinddir(directory);
	}
}

int tree_remove_at(int directory, const char *name)
{
	return remove_entry(-1, directory, name, 0);
}

int tree_remove(const char *path, struct error *err)
{
	owned(char) parent_path = path_parent(path);
	owned_fd parent = open(parent_path, O_PATH | O_DIRECTORY | O_CLOEXEC);

	if (parent < 0 ? errno == ENOENT : tree_remove_at(parent, path_name(path)) == 0)
		return 0;
	if (errno == EXDEV)
		return error_set(err, FAULT_TRANSIENT,
				 "cannot remove '%s': something is mounted in it", path);
	return error_errno(err, "cannot remove '%s'", path);
}
