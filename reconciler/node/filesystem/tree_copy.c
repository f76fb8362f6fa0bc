#include "node/filesystem/tree_copy.h"

#include <fcntl.h>
#include <limits.h>
#include <unistd.h>

#include "base/file.h"
#include "base/random.h"
#include "base/text.h"
#include "base/tree.h"
#include "base/user_ids.h"
#include "node/filesystem/inode_copies.h"
#include "node/filesystem/xattrs.h"

struct tree_copy {
	int from, to;
	const struct strings *only;
	struct inode_copies inodes;
	char *inodes_name; /* in `to`; random, so that the tree has no such name */
	time_t quiet;
	bool exact; /* see tree_copy_exactly() */

	/* What was captured: each directory is followed by its contents. */
	struct stat top;
	struct {
		struct captured_file {
			char *name, *target;
			size_t depth;
			struct stat status;
			struct xattrs xattrs;
		} * items;
		size_t count;
	} files;
	bool partial;
};

int tree_copy_open(const char *from, const char *to, const struct strings *only,
		   struct tree_copy **out, struct error *err)
{
	const int flags = O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC;
	owned(tree_copy) copy = xalloc(sizeof(*copy));

	*copy = (struct tree_copy){ .from = -1,
				    .to = -1,
				    .only = only,
				    .inodes.directory = -1,
				    .inodes_name = random_hex(16) };
	copy->from = open(from, flags);
	if (copy->from < 0)
		return error_errno(err, "cannot open '%s'", from);
	copy->to = open(to, flags);
	if (copy->to >= 0 && mkdirat(copy->to, copy->inodes_name, 0700) == 0)
		copy->inodes.directory = openat(copy->to, copy->inodes_name, flags);
	if (copy->inodes.directory < 0)
		return error_errno(err, "cannot write to '%s'", to);
	*out = take(copy);
	return 0;
}

void tree_copy_free(struct tree_copy *copy)
{
	list_each (file, &copy->files) {
		free(file->name);
		free(file->target);
		xattrs_release(&file->xattrs);
	}
	free(copy->files.items);
	free(copy->inodes_name);
	inode_copies_release(&copy->inodes);
	fd_close(&copy->from);
	fd_close(&copy->to);
	free(copy);
}

static int gather_entry(void *context, const struct walk_entry *entry)
{
	struct tree_copy *copy = context;

	if (!S_ISREG(entry->status.st_mode) ||
	    inode_copies_update(&copy->inodes, entry, copy->quiet) == 0)
		return 0;
	/*
	 * A process holds a lease on the file (see fcntl(2)). The kernel has now told it to give
	 * that up, and it has time until the capture.
	 */
	return errno == EWOULDBLOCK ? 0 : -1;
}

int tree_copy_gather(struct tree_copy *copy, time_t quiet, struct error *err)
{
	struct walk walk = { .only = copy->only, .visit = gather_entry, .context = copy };

	copy->quiet = quiet;
	return walk_tree(&walk, copy->from, err);
}

static int capture_entry(void *context, const struct walk_entry *entry)
{
	struct tree_copy *copy = context;
	mode_t mode = entry->status.st_mode;
	char target[PATH_MAX];
	ssize_t length = S_ISLNK(mode) ? readlinkat(entry->handle, "", target, sizeof(target)) : 0;

	/*
	 * `quiet` is 0, since no later pass needs to know that the copy is current, and finding out
	 * costs a write-back.
	 */
	if (length < 0 || (S_ISREG(mode) && inode_copies_update(&copy->inodes, entry, 0) < 0))
		return -1;
	if (!copy->exact && !S_ISREG(mode) && !S_ISDIR(mode) && !S_ISLNK(mode))
		return 0;

	struct captured_file *file = list_add(&copy->files);

	*file = (struct captured_file){
		.name = text_copy(entry->name),
		.target = S_ISLNK(mode) ? text_slice(target, (size_t)length) : NULL,
		.depth = entry->depth,
		.status = entry->status,
	};
	return copy->exact ? xattrs_read(entry->handle, &file->xattrs) : 0;
}

int tree_copy_capture(struct tree_copy *copy, struct error *err)
{
	struct walk walk = { .only = copy->only, .visit = capture_entry, .context = copy };

	if (fstat(copy->from, &copy->top) < 0)
		return error_errno(err, "cannot list the files");
	if (walk_tree(&walk, copy->from, err) < 0)
		return -1;
	if (walk.disturbed)
		return error_set(err, FAULT_TRANSIENT, "files changed while they had to be still");
	copy->partial = walk.left_out;
	return 0;
}

bool tree_copy_is_partial(const struct tree_copy *copy)
{
	return copy->partial;
}

static int set_attributes(const struct tree_copy *copy, int directory,
			  const struct captured_file *file, uid_t owner)
{
	const struct stat *status = &file->status;
	const struct timespec times[] = { status->st_atim, status->st_mtim };
	mode_t mode = status->st_mode & (copy->exact ? ALLPERMS : ACCESSPERMS | S_ISVTX);

	if (fchownat(directory, file->name,
		     owner ? id_in_stack(status->st_uid, owner) : status->st_uid,
		     owner ? id_in_stack(status->st_gid, owner) : status->st_gid,
		     AT_SYMLINK_NOFOLLOW) < 0)
		return -1;
	if (!S_ISLNK(status->st_mode) && fchmodat(directory, file->name, mode, 0) < 0)
		return -1;
	if (xattrs_write(directory, file->name, &file->xattrs) < 0)
		return -1;
	return utimensat(directory, file->name, times, AT_SYMLINK_NOFOLLOW);
}

static int create(const struct tree_copy *copy, int directory, const struct captured_file *file)
{
	if (S_ISDIR(file->status.st_mode))
		return mkdirat(directory, file->name, 0700);
	if (file->target)
		return symlinkat(file->target, directory, file->name);
	if (!S_ISREG(file->status.st_mode))
		return mknodat(directory, file->name, file->status.st_mode & S_IFMT,
			       file->status.st_rdev);
	return inode_copies_link(&copy->inodes, &file->status, directory, file->name);
}

/* Attributes take a pass of their own, because filling a directory sets its mtime. */
enum pass { PASS_CREATE, PASS_ATTRIBUTES };

static int make_pass(const struct tree_copy *copy, enum pass pass, uid_t owner)
{
	owned_fd directory = tree_open(copy->to, ".", O_RDONLY | O_DIRECTORY);
	size_t depth = 1;

	if (directory < 0)
		return -1;
	list_each (file, &copy->files) {
		if (file->depth > depth && walk_down(&directory, file[-1].name) < 0)
			return -1;
		for (; depth > file->depth; depth--)
			if (walk_up(&directory) < 0)
				return -1;
		depth = file->depth;
		if ((pass == PASS_CREATE ? create(copy, directory, file) :
					   set_attributes(copy, directory, file, owner)) < 0)
			return -1;
	}
	return 0;
}

int tree_copy_finish(struct tree_copy *copy, uid_t owner, struct error *err)
{
	const struct captured_file top = { .name = ".", .status = copy->top };

	if (make_pass(copy, PASS_CREATE, owner) < 0 ||
	    tree_remove_at(copy->to, copy->inodes_name) < 0 ||
	    make_pass(copy, PASS_ATTRIBUTES, owner) < 0 ||
	    set_attributes(copy, copy->to, &top, owner) < 0 || syncfs(copy->to) < 0)
		return error_errno(err, "cannot write the copy");
	return 0;
}

static int copy_whole(const char *from, const char *to, uid_t owner, bool exact, struct error *err)
{
	owned(tree_copy) copy = NULL;

	if (tree_copy_open(from, to, NULL, &copy, err) < 0)
		return -1;
	copy->exact = exact;
	return tree_copy_capture(copy, err) < 0 ? -1 : tree_copy_finish(copy, owner, err);
}

int tree_copy_whole(const char *from, const char *to, uid_t owner, struct error *err)
{
	return copy_whole(from, to, owner, false, err);
}

int tree_copy_exactly(const char *from, const char *to, struct error *err)
{
	return copy_whole(from, to, 0, true, err);
}
