#include "node/snapshot/mirror.h"

#include <fcntl.h>
#include <limits.h>
#include <unistd.h>

#include "base/file.h"
#include "base/random.h"
#include "base/text.h"
#include "base/tree.h"
#include "node/snapshot/pool.h"
#include "node/storage/xattrs.h"

struct mirror {
	int from, to;
	const struct strings *only;
	struct pool pool;
	char *pool_name; /* in `to`; random, so that the tree has no such name */
	time_t quiet;
	bool exact; /* see mirror_copy_exactly() */

	/* What was captured: each directory is followed by its contents. */
	struct stat top;
	struct {
		struct yaml_node {
			char *name, *target;
			size_t depth;
			struct stat status;
			struct xattrs xattrs;
		} * items;
		size_t count;
	} nodes;
	bool partial;
};

int mirror_open(const char *from, const char *to, const struct strings *only, struct mirror **out,
		struct error *err)
{
	const int flags = O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC;
	owned(mirror) mirror = xalloc(sizeof(*mirror));

	*mirror = (struct mirror){ .from = -1,
				   .to = -1,
				   .only = only,
				   .pool.directory = -1,
				   .pool_name = random_hex(16) };
	mirror->from = open(from, flags);
	if (mirror->from < 0)
		return error_errno(err, "cannot open '%s'", from);
	mirror->to = open(to, flags);
	if (mirror->to >= 0 && mkdirat(mirror->to, mirror->pool_name, 0700) == 0)
		mirror->pool.directory = openat(mirror->to, mirror->pool_name, flags);
	if (mirror->pool.directory < 0)
		return error_errno(err, "cannot write to '%s'", to);
	*out = take(mirror);
	return 0;
}

void mirror_free(struct mirror *mirror)
{
	list_each (node, &mirror->nodes) {
		free(node->name);
		free(node->target);
		xattrs_release(&node->xattrs);
	}
	free(mirror->nodes.items);
	free(mirror->pool_name);
	pool_release(&mirror->pool);
	fd_close(&mirror->from);
	fd_close(&mirror->to);
	free(mirror);
}

static int gather_entry(void *context, const struct walk_entry *entry)
{
	struct mirror *mirror = context;

	if (!S_ISREG(entry->status.st_mode) ||
	    pool_update(&mirror->pool, entry, mirror->quiet) == 0)
		return 0;
	/* Its holder has been told to give up its lease, and has until the capture. */
	return errno == EWOULDBLOCK ? 0 : -1;
}

int mirror_gather(struct mirror *mirror, time_t quiet, struct error *err)
{
	struct walk walk = { .only = mirror->only, .visit = gather_entry, .context = mirror };

	mirror->quiet = quiet;
	return walk_tree(&walk, mirror->from, err);
}

static int capture_entry(void *context, const struct walk_entry *entry)
{
	struct mirror *mirror = context;
	mode_t mode = entry->status.st_mode;
	char target[PATH_MAX];
	ssize_t length = S_ISLNK(mode) ? readlinkat(entry->handle, "", target, sizeof(target)) : 0;

	/* No later pass needs to know what is settled, and finding out would cost a write-back. */
	if (length < 0 || (S_ISREG(mode) && pool_update(&mirror->pool, entry, 0) < 0))
		return -1;
	if (!mirror->exact && !S_ISREG(mode) && !S_ISDIR(mode) && !S_ISLNK(mode))
		return 0;

	struct yaml_node *node = list_add(&mirror->nodes);

	*node = (struct yaml_node){
		.name = text_copy(entry->name),
		.target = S_ISLNK(mode) ? text_slice(target, (size_t)length) : NULL,
		.depth = entry->depth,
		.status = entry->status,
	};
	return mirror->exact ? xattrs_read(entry->handle, &node->xattrs) : 0;
}

int mirror_capture(struct mirror *mirror, struct error *err)
{
	struct walk walk = { .only = mirror->only, .visit = capture_entry, .context = mirror };

	if (fstat(mirror->from, &mirror->top) < 0)
		return error_errno(err, "cannot list the files");
	if (walk_tree(&walk, mirror->from, err) < 0)
		return -1;
	if (walk.disturbed)
		return error_set(err, FAULT_PASSING, "files changed while they had to be still");
	mirror->partial = walk.left_out;
	return 0;
}

bool mirror_is_partial(const struct mirror *mirror)
{
	return mirror->partial;
}

static int set_attributes(const struct mirror *mirror, int directory, const struct yaml_node *node,
			  uid_t owner)
{
	const struct stat *status = &node->status;
	const struct timespec times[] = { status->st_atim, status->st_mtim };
	mode_t mode = status->st_mode & (mirror->exact ? ALLPERMS : ACCESSPERMS | S_ISVTX);

	if (fchownat(directory, node->name, owner ? owner : status->st_uid,
		     owner ? owner : status->st_gid, AT_SYMLINK_NOFOLLOW) < 0)
		return -1;
	if (!S_ISLNK(status->st_mode) && fchmodat(directory, node->name, mode, 0) < 0)
		return -1;
	if (xattrs_write(directory, node->name, &node->xattrs) < 0)
		return -1;
	return utimensat(directory, node->name, times, AT_SYMLINK_NOFOLLOW);
}

static int create(const struct mirror *mirror, int directory, const struct yaml_node *node)
{
	if (S_ISDIR(node->status.st_mode))
		return mkdirat(directory, node->name, 0700);
	if (node->target)
		return symlinkat(node->target, directory, node->name);
	if (!S_ISREG(node->status.st_mode))
		return mknodat(directory, node->name, node->status.st_mode & S_IFMT,
			       node->status.st_rdev);
	return pool_link(&mirror->pool, &node->status, directory, node->name);
}

/* Attributes take a pass of their own, because filling a directory sets its mtime. */
enum pass { PASS_CREATE, PASS_ATTRIBUTES };

static int make_pass(const struct mirror *mirror, enum pass pass, uid_t owner)
{
	owned_fd directory = tree_open(mirror->to, ".", O_RDONLY | O_DIRECTORY);
	size_t depth = 1;

	if (directory < 0)
		return -1;
	list_each (node, &mirror->nodes) {
		if (node->depth > depth && walk_down(&directory, node[-1].name) < 0)
			return -1;
		for (; depth > node->depth; depth--)
			if (walk_up(&directory) < 0)
				return -1;
		depth = node->depth;
		if ((pass == PASS_CREATE ? create(mirror, directory, node) :
					   set_attributes(mirror, directory, node, owner)) < 0)
			return -1;
	}
	return 0;
}

int mirror_finish(struct mirror *mirror, uid_t owner, struct error *err)
{
	const struct yaml_node top = { .name = ".", .status = mirror->top };

	if (make_pass(mirror, PASS_CREATE, owner) < 0 ||
	    tree_remove_at(mirror->to, mirror->pool_name) < 0 ||
	    make_pass(mirror, PASS_ATTRIBUTES, owner) < 0 ||
	    set_attributes(mirror, mirror->to, &top, owner) < 0 || syncfs(mirror->to) < 0)
		return error_errno(err, "cannot write the copy");
	return 0;
}

static int copy_whole(const char *from, const char *to, uid_t owner, bool exact, struct error *err)
{
	owned(mirror) mirror = NULL;

	if (mirror_open(from, to, NULL, &mirror, err) < 0)
		return -1;
	mirror->exact = exact;
	return mirror_capture(mirror, err) < 0 ? -1 : mirror_finish(mirror, owner, err);
}

int mirror_copy(const char *from, const char *to, uid_t owner, struct error *err)
{
	return copy_whole(from, to, owner, false, err);
}

int mirror_copy_exactly(const char *from, const char *to, struct error *err)
{
	return copy_whole(from, to, 0, true, err);
}
