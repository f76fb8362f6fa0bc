#include "node/filesystem/tree_copy.h"

#include <fcntl.h>
#include <limits.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/failpoint.h"
#include "base/file.h"
#include "base/random.h"
#include "base/text.h"
#include "base/tree.h"
#include "base/user_ids.h"
#include "node/filesystem/inode_copies.h"
#include "node/filesystem/xattrs.h"

/*
 * Many files may change during a slow round of copying, so another round follows to keep the final
 * pause short.
 */
enum { ROUNDS_MAX = 3, SLOW_ROUND_MS = 3000 };

struct tree_copy {
	int from, to;
	const struct tree_copy_options *options;
	struct inode_copies inodes;
	char *inodes_name; /* in `to`; random, so that the tree has no such name */
	time_t quiet;	   /* a past moment at which no write to the tree was under way */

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
};

static int open_trees(const char *from, const char *to, struct tree_copy *copy, struct error *err)
{
	const int flags = O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC;

	copy->from = open(from, flags);
	if (copy->from < 0)
		return error_errno(err, "cannot open '%s'", from);
	copy->to = open(to, flags);
	if (copy->to >= 0 && mkdirat(copy->to, copy->inodes_name, 0700) == 0)
		copy->inodes.directory = openat(copy->to, copy->inodes_name, flags);
	if (copy->inodes.directory < 0)
		return error_errno(err, "cannot write to '%s'", to);
	return 0;
}

static void tree_copy_release(struct tree_copy *copy)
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

/* Copies contents in advance, while the tree is in use. */
static int gather(struct tree_copy *copy, struct error *err)
{
	struct walk walk = { .only = copy->options->only, .visit = gather_entry, .context = copy };
	struct pause *pause = copy->options->pause;

	for (int round = 0; round < ROUNDS_MAX; round++) {
		int64_t began_ms = clock_monotonic_ms();

		if (pause->begin(pause, err) < 0)
			return -1;
		copy->quiet = clock_now();
		if (pause->end(pause, err) < 0 || walk_tree(&walk, copy->from, err) < 0)
			return -1;
		if (clock_monotonic_ms() - began_ms < SLOW_ROUND_MS)
			break;
	}
	failpoint("snapshot.copied");
	return 0;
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
	if (!copy->options->exact && !S_ISREG(mode) && !S_ISDIR(mode) && !S_ISLNK(mode))
		return 0;

	struct captured_file *file = list_add(&copy->files);

	*file = (struct captured_file){
		.name = text_copy(entry->name),
		.target = S_ISLNK(mode) ? text_slice(target, (size_t)length) : NULL,
		.depth = entry->depth,
		.status = entry->status,
	};
	return copy->options->exact ? xattrs_read(entry->handle, &file->xattrs) : 0;
}

/* Records the tree, to which nothing may write meanwhile. */
static int capture(struct tree_copy *copy, struct error *err)
{
	struct walk walk = { .only = copy->options->only, .visit = capture_entry, .context = copy };

	if (fstat(copy->from, &copy->top) < 0)
		return error_errno(err, "cannot list the files");
	if (walk_tree(&walk, copy->from, err) < 0)
		return -1;
	if (walk.disturbed)
		return error_set(err, FAULT_TRANSIENT, "files changed while they had to be still");
	if (copy->options->partial)
		*copy->options->partial = walk.left_out;
	return 0;
}

static int capture_in_use(struct tree_copy *copy, struct error *err)
{
	struct pause *pause = copy->options->pause;

	if (gather(copy, err) < 0 || pause->begin(pause, err) < 0)
		return -1;
	failpoint("snapshot.frozen");
	if (capture(copy, err) < 0)
		return -1;
	failpoint("snapshot.captured");
	if (pause->end(pause, err) < 0)
		return -1;
	failpoint("snapshot.thawed");
	return 0;
}

static uid_t id_in_copy(const struct tree_copy_options *options, uid_t id)
{
	return !options->owner || (options->exact && id == 0) ? id :
								id_in_stack(id, options->owner);
}

static int set_attributes(const struct tree_copy *copy, int directory,
			  const struct captured_file *file)
{
	const struct stat *status = &file->status;
	const struct timespec times[] = { status->st_atim, status->st_mtim };
	mode_t mode = status->st_mode & (copy->options->exact ? ALLPERMS : ACCESSPERMS | S_ISVTX);

	if (fchownat(directory, file->name, id_in_copy(copy->options, status->st_uid),
		     id_in_copy(copy->options, status->st_gid), AT_SYMLINK_NOFOLLOW) < 0)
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

static int make_pass(const struct tree_copy *copy, enum pass pass)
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
					   set_attributes(copy, directory, file)) < 0)
			return -1;
	}
	return 0;
}

static int assemble(const struct tree_copy *copy, struct error *err)
{
	const struct captured_file top = { .name = ".", .status = copy->top };

	if (make_pass(copy, PASS_CREATE) < 0 || tree_remove_at(copy->to, copy->inodes_name) < 0 ||
	    make_pass(copy, PASS_ATTRIBUTES) < 0 || set_attributes(copy, copy->to, &top) < 0 ||
	    syncfs(copy->to) < 0)
		return error_errno(err, "cannot write the copy");
	return 0;
}

int tree_copy(const char *from, const char *to, const struct tree_copy_options *options,
	      struct error *err)
{
	scoped(tree_copy) copy = { .from = -1,
				   .to = -1,
				   .options = options,
				   .inodes.directory = -1,
				   .inodes_name = random_hex(16) };

	if (open_trees(from, to, &copy, err) < 0 ||
	    (options->pause ? capture_in_use(&copy, err) : capture(&copy, err)) < 0)
		return -1;
	return assemble(&copy, err);
}

int tree_copy_whole(const char *from, const char *to, uid_t owner, struct error *err)
{
	return tree_copy(from, to, &(struct tree_copy_options){ .owner = owner }, err);
}

int tree_copy_exactly(const char *from, const char *to, struct error *err)
{
	return tree_copy(from, to, &(struct tree_copy_options){ .exact = true }, err);
}
