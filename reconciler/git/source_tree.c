/*
 * Writing a source to disk, as root, from a tree that anyone may have made.
 *
 * The tree is first measured, so that what is too large is refused before a byte is
 * written. Then each entry is created, exclusively, in the open directory that was
 * just made for it: no path is ever resolved, so no link can lead anywhere.
 */
#include "git/source_tree.h"

#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "base/tree.h"
#include "git/exclusion.h"

#define MIB(count) ((uint64_t)(count) << 20)
#define LFS_HEADING "version https://git-lfs.github.com/spec/v1\n"

enum {
	LFS_POINTER_MAX = 1024,
	/* Up to here each file is synced. Past it, one sync of the file system is cheaper. */
	SYNC_EACH_MAX = 256,
};

struct tree_size {
	uint64_t entries, bytes;
	unsigned levels;
};

struct writer {
	struct repo *repo;
	uid_t owner;
	struct map sizes; /* tree id -> struct tree_size: a repeated tree is measured once */
	bool sync_each;
};

static void writer_release(struct writer *writer)
{
	map_release_with(&writer->sizes, free);
}

/* Loads the source's directory. `left_out` is the path to skip within it, or NULL. */
static int load_source(struct repo *repo, const struct repo_source *source, git_tree **tree,
		       const char **left_out, struct error *err)
{
	*left_out = text_equal(source->directory, ".") ?
			    source->left_out :
			    exclusion_below(source->left_out, source->directory);
	return tree_load_at(repo, source->commit, source->directory, tree, err);
}

int repo_source_id(struct repo *repo, const struct repo_source *source, char **id,
		   struct error *err)
{
	owned(git_tree) tree = NULL;
	const char *left_out = NULL;
	bool remains = false;

	if (load_source(repo, source, &tree, &left_out, err) < 0)
		return -1;

	git_oid hash = *git_tree_id(tree);

	if (left_out && exclusion_hash(repo, tree, left_out, &hash, &remains, err) < 0)
		return -1;
	*id = id_format(&hash);
	return 0;
}

static int check_entry(const git_tree_entry *entry, const char *path, struct error *err)
{
	const char *name = git_tree_entry_name(entry);

	if (text_equal(name, ".") || text_equal(name, "..") || strcasecmp(name, ".git") == 0 ||
	    strchr(name, '/') || strlen(name) > NAME_MAX)
		return error_set(err, FAULT_INPUT, "'%s' has a name that is not allowed", path);
	if (git_tree_entry_type(entry) == GIT_OBJECT_COMMIT) {
		error_set(err, FAULT_INPUT, "'%s' is a submodule, which is not supported", path);
		return error_hint(err, "commit its files to this repository");
	}
	return 0;
}

static int check_size(const struct tree_size *tree_size, unsigned depth, struct error *err)
{
	if (tree_size->entries > SOURCE_ENTRIES_MAX)
		return error_set(err, FAULT_INPUT, "it has more than %d files and directories",
				 SOURCE_ENTRIES_MAX);
	if (tree_size->bytes > MIB(SOURCE_TOTAL_MIB_MAX))
		return error_set(err, FAULT_INPUT, "it is larger than %d MiB",
				 SOURCE_TOTAL_MIB_MAX);
	if (depth + tree_size->levels > TREE_DEPTH_MAX)
		return error_set(err, FAULT_INPUT, "it is more than %d directories deep",
				 TREE_DEPTH_MAX);
	return 0;
}

static int measure_tree(struct writer *writer, const git_tree *tree, const char *directory,
			const char *left_out, unsigned depth, struct tree_size *tree_size,
			struct error *err);

static int measure_entry(struct writer *writer, const struct remainder *remainder, const char *path,
			 unsigned depth, struct tree_size *tree_size, struct error *err)
{
	if (git_tree_entry_type(remainder->entry) != GIT_OBJECT_TREE) {
		size_t size = 0;

		if (object_size(writer->repo, &remainder->id, &size, err) < 0)
			return -1;
		if (size > MIB(SOURCE_FILE_MIB_MAX))
			return error_set(err, FAULT_INPUT, "'%s' is larger than %d MiB", path,
					 SOURCE_FILE_MIB_MAX);
		tree_size->bytes = size;
		return 0;
	}

	owned(char) key = id_format(&remainder->id);
	owned(git_tree) tree = NULL;
	struct tree_size *known = map_get(&writer->sizes, key);

	if (!known) {
		known = xalloc(sizeof(*known));
		map_put(&writer->sizes, key, known);
		if (tree_load(writer->repo, git_tree_entry_id(remainder->entry), &tree, err) < 0 ||
		    measure_tree(writer, tree, path, remainder->left_out, depth + 1, known, err) <
			    0)
			return -1;
		known->levels++;
	}
	*tree_size = *known;
	return 0;
}

static int measure_tree(struct writer *writer, const git_tree *tree, const char *directory,
			const char *left_out, unsigned depth, struct tree_size *tree_size,
			struct error *err)
{
	if (check_size(tree_size, depth, err) < 0)
		return -1;
	for (size_t i = 0; i < git_tree_entrycount(tree); i++) {
		const git_tree_entry *entry = git_tree_entry_byindex(tree, i);
		owned(char) path = tree_path(directory, git_tree_entry_name(entry));
		struct tree_size part = { 0 };
		struct remainder remainder;

		if (exclusion_apply(writer->repo, entry, left_out, &remainder, err) < 0)
			return -1;
		if (!remainder.entry)
			continue;
		if (check_entry(entry, path, err) < 0 ||
		    measure_entry(writer, &remainder, path, depth, &part, err) < 0)
			return -1;
		tree_size->entries += part.entries + 1;
		tree_size->bytes += part.bytes;
		tree_size->levels = MAX(tree_size->levels, part.levels);
		if (check_size(tree_size, depth, err) < 0)
			return -1;
	}
	return 0;
}

static int write_failure(const char *path, struct error *err)
{
	if (errno == EEXIST)
		return error_set(err, FAULT_INPUT, "'%s' is in its directory twice", path);
	return error_errno(err, "cannot write '%s'", path);
}

static int set_owner_and_mode(const struct writer *writer, int fd, mode_t mode, const char *path,
			      struct error *err)
{
	if (fchown(fd, writer->owner, writer->owner) < 0 || fchmod(fd, mode) < 0 ||
	    (writer->sync_each && fsync(fd) < 0))
		return write_failure(path, err);
	return 0;
}

static int write_link(const struct writer *writer, const git_blob *blob, int parent,
		      const char *path, struct error *err)
{
	size_t size = git_blob_rawsize(blob);
	owned(char) target = text_slice(git_blob_rawcontent(blob), MIN(size, PATH_MAX - 1));
	const char *name = path_name(path);

	if (size == 0 || strlen(target) != size)
		return error_set(err, FAULT_INPUT, "the link '%s' has no valid target", path);
	if (symlinkat(target, parent, name) < 0 ||
	    fchownat(parent, name, writer->owner, writer->owner, AT_SYMLINK_NOFOLLOW) < 0)
		return write_failure(path, err);
	return 0;
}

static bool is_lfs_pointer(const char *bytes, size_t size)
{
	return size < LFS_POINTER_MAX && size > strlen(LFS_HEADING) &&
	       memcmp(bytes, LFS_HEADING, strlen(LFS_HEADING)) == 0;
}

static int write_blob(const struct writer *writer, const git_tree_entry *entry, int parent,
		      const char *path, struct error *err)
{
	git_filemode_t mode = git_tree_entry_filemode(entry);
	owned(git_blob) blob = NULL;

	if (git_blob_lookup(&blob, writer->repo->git, git_tree_entry_id(entry)) < 0)
		return error_git(err, "cannot read '%s'", path);
	if (mode == GIT_FILEMODE_LINK)
		return write_link(writer, blob, parent, path, err);
	if (is_lfs_pointer(git_blob_rawcontent(blob), git_blob_rawsize(blob))) {
		error_set(err, FAULT_INPUT, "'%s' is kept in Git LFS, which is not supported",
			  path);
		return error_hint(err, "commit the file itself, or move it out of the source");
	}

	owned_fd fd = tree_open(parent, path_name(path), O_WRONLY | O_CREAT | O_EXCL);

	if (fd < 0 || fd_write_all(fd, git_blob_rawcontent(blob), git_blob_rawsize(blob)) < 0)
		return write_failure(path, err);
	return set_owner_and_mode(writer, fd, mode == GIT_FILEMODE_BLOB_EXECUTABLE ? 0755 : 0644,
				  path, err);
}

static int write_tree(const struct writer *writer, const git_tree *tree, int fd,
		      const char *directory, const char *left_out, struct error *err);

static int write_entry(const struct writer *writer, const struct remainder *remainder, int parent,
		       const char *directory, struct error *err)
{
	const char *name = git_tree_entry_name(remainder->entry);
	owned(char) path = tree_path(directory, name);
	owned(git_tree) tree = NULL;

	if (git_tree_entry_type(remainder->entry) != GIT_OBJECT_TREE)
		return write_blob(writer, remainder->entry, parent, path, err);
	if (tree_load(writer->repo, git_tree_entry_id(remainder->entry), &tree, err) < 0)
		return -1;

	owned_fd fd = mkdirat(parent, name, 0700) < 0 ?
			      -1 :
			      tree_open(parent, name, O_RDONLY | O_DIRECTORY);

	if (fd < 0)
		return write_failure(path, err);
	return write_tree(writer, tree, fd, path, remainder->left_out, err);
}

static int write_tree(const struct writer *writer, const git_tree *tree, int fd,
		      const char *directory, const char *left_out, struct error *err)
{
	for (size_t i = 0; i < git_tree_entrycount(tree); i++) {
		const git_tree_entry *entry = git_tree_entry_byindex(tree, i);
		struct remainder remainder;

		if (exclusion_apply(writer->repo, entry, left_out, &remainder, err) < 0 ||
		    (remainder.entry && write_entry(writer, &remainder, fd, directory, err) < 0))
			return -1;
	}
	/* Last, so that the owner cannot change a directory while root is at work in it. */
	return set_owner_and_mode(writer, fd, 0755, directory, err);
}

int repo_source_write(struct repo *repo, const struct repo_source *source, int directory,
		      uid_t owner, struct error *err)
{
	scoped(writer) writer = { .repo = repo, .owner = owner };
	owned(git_tree) tree = NULL;
	const char *left_out = NULL;
	struct tree_size tree_size = { 0 };

	if (load_source(repo, source, &tree, &left_out, err) < 0 ||
	    measure_tree(&writer, tree, source->directory, left_out, 0, &tree_size, err) < 0)
		return -1;
	writer.sync_each = tree_size.entries <= SYNC_EACH_MAX;
	if (write_tree(&writer, tree, directory, source->directory, left_out, err) < 0)
		return -1;
	if (!writer.sync_each && syncfs(directory) < 0)
		return write_failure(source->directory, err);
	return 0;
}
