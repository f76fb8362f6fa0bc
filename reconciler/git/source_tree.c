/*
 * Writing a source to disk, as root, from a tree that anyone may have made.
 *
 * The tree is first checked, so that what is too large is refused before a byte is
 * written. Then each entry is created, exclusively, in the open directory that was
 * just made for it: no path is ever resolved, so no link can lead anywhere.
 */
#include "git/source_tree.h"

#include <fcntl.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/digest.h"
#include "base/file.h"
#include "base/text.h"
#include "base/tree.h"
#include "git/exclusion.h"
#include "git/module.h"
#include "git/source_check.h"

/* Up to here each file is synced. Past it, one sync of the file system is cheaper. */
enum { SYNC_EACH_MAX = 256 };

struct writer {
	const struct repo_source *source;
	const struct module *module;
	uid_t owner;
	bool sync_each;
};

/*
 * Equal trees of two repositories get different ids. Each repository has LFS objects of its own, so
 * one may have the contents of a pointer that the other lacks.
 */
static char *qualify_id(const char *repo, const char *id)
{
	owned(char) both = text_format("%s %s", repo, id);
	owned(char) digest = digest_text(both);

	return text_slice(digest, GIT_OID_HEXSZ);
}

int repo_source_id(struct repo *repo, const struct repo_source *source, char **id,
		   struct error *err)
{
	scoped(source_root) root = { 0 };
	bool remains = false;

	if (source_root_open(repo, source, &root, err) < 0 ||
	    source_root_find_submodules(&root, source, err) < 0)
		return -1;
	/* Of a submodule that is not entered, only the commit is known. */
	if (!root.tree) {
		*id = text_copy(root.module.commit);
		return 0;
	}

	git_oid hash = *git_tree_id(root.tree);

	if (root.left_out &&
	    exclusion_hash(repo, root.tree, root.left_out, &hash, &remains, err) < 0)
		return -1;
	*id = id_format(&hash);
	if (root.module.name)
		text_move(id, qualify_id(root.module.name, *id));
	return 0;
}

static int write_failure(const char *path, struct error *err)
{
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
	owned(char) target = text_slice(git_blob_rawcontent(blob), git_blob_rawsize(blob));
	const char *name = path_name(path);

	if (symlinkat(target, parent, name) < 0 ||
	    fchownat(parent, name, writer->owner, writer->owner, AT_SYMLINK_NOFOLLOW) < 0)
		return write_failure(path, err);
	return 0;
}

static int copy_lfs_object(const struct writer *writer, const struct lfs_pointer *pointer, int to,
			   const char *path, struct error *err)
{
	owned(char) name = lfs_object_name(writer->module->name, pointer);
	owned(char) stored = text_format("%s/%s", writer->source->lfs_objects, name);
	owned_fd from = open(stored, O_RDONLY | O_CLOEXEC);

	if (from < 0)
		return error_errno(err, "cannot open the Git LFS object of '%s'", path);
	for (uint64_t left = pointer->size; left > 0;) {
		ssize_t sent = sendfile(to, from, NULL, left);

		if (sent < 0)
			return write_failure(path, err);
		if (sent == 0)
			return error_set(err, FAULT_TRANSIENT, "'%s' is cut short", stored);
		left -= (uint64_t)sent;
	}
	return 0;
}

static int write_contents(const struct writer *writer, const git_blob *blob, int fd,
			  const char *path, struct error *err)
{
	const char *bytes = git_blob_rawcontent(blob);
	size_t size = git_blob_rawsize(blob);
	struct lfs_pointer pointer;

	if (!lfs_is_pointer(bytes, size))
		return fd_write_all(fd, bytes, size) < 0 ? write_failure(path, err) : 0;
	if (lfs_pointer_parse(bytes, size, path, &pointer, err) < 0)
		return -1;
	return pointer.size > 0 ? copy_lfs_object(writer, &pointer, fd, path, err) : 0;
}

static int write_blob(const struct writer *writer, const git_tree_entry *entry, int parent,
		      const char *path, struct error *err)
{
	git_filemode_t mode = git_tree_entry_filemode(entry);
	owned(git_blob) blob = NULL;

	if (git_blob_lookup(&blob, writer->module->repo->git, git_tree_entry_id(entry)) < 0)
		return error_git(err, "cannot read '%s'", path);
	if (mode == GIT_FILEMODE_LINK)
		return write_link(writer, blob, parent, path, err);

	owned_fd fd = tree_open(parent, path_name(path), O_WRONLY | O_CREAT | O_EXCL);

	if (fd < 0)
		return write_failure(path, err);
	if (write_contents(writer, blob, fd, path, err) < 0)
		return -1;
	return set_owner_and_mode(writer, fd, mode == GIT_FILEMODE_BLOB_EXECUTABLE ? 0755 : 0644,
				  path, err);
}

static int write_tree(const struct writer *writer, const git_tree *tree, int fd,
		      const char *directory, const char *left_out, struct error *err);

static int write_submodule(const struct writer *outer, const git_oid *commit, int fd,
			   const char *path, struct error *err)
{
	scoped(module) module = { 0 };
	struct writer writer = *outer;

	writer.module = &module;
	if (module_enter(outer->source, outer->module, path, commit, &module, err) < 0)
		return -1;
	return write_tree(&writer, module.top, fd, path, NULL, err);
}

static int write_entry(const struct writer *writer, const struct remainder *remainder, int parent,
		       const char *directory, struct error *err)
{
	const char *name = git_tree_entry_name(remainder->entry);
	const git_oid *id = git_tree_entry_id(remainder->entry);
	git_object_t type = git_tree_entry_type(remainder->entry);
	owned(char) path = tree_path(directory, name);
	owned(git_tree) tree = NULL;

	if (type == GIT_OBJECT_BLOB)
		return write_blob(writer, remainder->entry, parent, path, err);

	owned_fd fd = mkdirat(parent, name, 0700) < 0 ?
			      -1 :
			      tree_open(parent, name, O_RDONLY | O_DIRECTORY);

	if (fd < 0)
		return write_failure(path, err);
	if (type == GIT_OBJECT_COMMIT)
		return write_submodule(writer, id, fd, path, err);
	if (tree_load(writer->module->repo, id, &tree, err) < 0)
		return -1;
	return write_tree(writer, tree, fd, path, remainder->left_out, err);
}

static int write_tree(const struct writer *writer, const git_tree *tree, int fd,
		      const char *directory, const char *left_out, struct error *err)
{
	if (!tree)
		return error_set(err, FAULT_INPUT, "'%s' is in a submodule that has no mirror",
				 directory);
	for (size_t i = 0; i < git_tree_entrycount(tree); i++) {
		const git_tree_entry *entry = git_tree_entry_byindex(tree, i);
		struct remainder remainder;

		if (exclusion_apply(writer->module->repo, entry, left_out, &remainder, err) < 0 ||
		    (remainder.entry && write_entry(writer, &remainder, fd, directory, err) < 0))
			return -1;
	}
	/* Last, so that the owner cannot change a directory while root is at work in it. */
	return set_owner_and_mode(writer, fd, 0755, directory, err);
}

int repo_source_write(struct repo *repo, const struct repo_source *source, int directory,
		      uid_t owner, struct error *err)
{
	scoped(source_contents) contents = { 0 };
	scoped(source_root) root = { 0 };

	if (repo_source_check(repo, source, CHECK_FILES, &contents, err) < 0 ||
	    source_root_open(repo, source, &root, err) < 0)
		return -1;

	const struct writer writer = { source, &root.module, owner,
				       contents.entries <= SYNC_EACH_MAX };

	if (write_tree(&writer, root.tree, directory, source->directory, root.left_out, err) < 0)
		return -1;
	if (!writer.sync_each && syncfs(directory) < 0)
		return write_failure(source->directory, err);
	return 0;
}
