#include "git/pack_export.h"

#include <assert.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "git/module.h"
#include "git/remote.h"

#define SUBMODULE_MODE "160000 "

enum { LIST_TIMEOUT_MS = 60 * 1000, ID_LENGTH = 40, SHALLOW_MAX = 16 << 20 };

static int list_entries(const char *mirror, const struct repo_source *source,
			struct buffer *entries, struct error *err)
{
	const char *directory = source->directory;
	scoped(process) command = { 0 };

	remote_mirror_command(mirror, &command);
	strings_add_many(&command.argv, "--literal-pathspecs", "ls-tree", "-r", "-z",
			 source->commit, "--", directory, ".gitignore");
	for (const char *slash = strchr(directory, '/'); slash; slash = strchr(slash + 1, '/'))
		strings_addf(&command.argv, "%.*s/.gitignore", (int)(slash - directory), directory);
	return process_run(&command, NULL, LIST_TIMEOUT_MS, entries, err);
}

/* A source that lies within the specs' directory is exported whole. */
static bool is_left_out(const struct repo_source *source, const char *path)
{
	const char *rest = source->left_out ? text_after(path, source->left_out) : NULL;
	const char *below = source->left_out ? text_after(source->left_out, source->directory) :
					       NULL;

	return rest && *rest == '/' &&
	       (text_equal(source->directory, ".") || (below && *below == '/'));
}

static int write_pack(const char *mirror, const struct buffer *ids, bool walk, int to,
		      struct error *err)
{
	owned_fd input = process_input(ids->data, ids->size);
	scoped(process) command = { 0 };
	int status = 0;
	pid_t pid = 0;

	remote_mirror_command(mirror, &command);
	strings_add_many(&command.argv, "pack-objects", "--stdout", "--quiet", "--window=0",
			 walk ? "--revs" : NULL);
	if (input < 0)
		return error_errno(err, "cannot pack the source");
	if (process_start(&command, (const int[]){ input, to, -1 }, &pid, err) < 0)
		return -1;
	TEMP_FAILURE_RETRY(waitpid(pid, &status, 0));
	return status == 0 ? 0 : error_set(err, FAULT_TRANSIENT, "git cannot pack the source");
}

static int export_directory(const char *mirror, const struct repo_source *source, int to,
			    size_t *listing_size, struct error *err)
{
	scoped(buffer) entries = { 0 };
	scoped(buffer) listing = { 0 };
	scoped(buffer) ids = { 0 };

	if (list_entries(mirror, source, &entries, err) < 0)
		return -1;
	/* Each is "MODE TYPE ID\tPATH". */
	for (size_t at = 0; at < entries.size; at += strlen(entries.data + at) + 1) {
		const char *entry = entries.data + at, *tab = strchr(entry, '\t');

		if (!tab || tab - entry < ID_LENGTH || is_left_out(source, tab + 1))
			continue;
		buffer_add(&listing, entry, strlen(entry) + 1);
		if (!text_after(entry, SUBMODULE_MODE))
			buffer_printf(&ids, "%.*s\n", ID_LENGTH, tab - ID_LENGTH);
	}
	if (fd_write_all(to, listing.data, listing.size) < 0)
		return error_errno(err, "cannot write the source's listing");
	*listing_size = listing.size;
	return write_pack(mirror, &ids, false, to, err);
}

int pack_export_source(struct repo *repo, const struct repo_source *source, int to,
		       size_t *listing_size, const char **directory, struct error *err)
{
	scoped(source_root) root = { 0 };

	if (source_root_open(repo, source, &root, err) < 0)
		return -1;
	assert(root.tree);
	*directory = source_root_directory(&root, source);

	const struct repo_source inner = { root.module.commit, *directory,
					   root.module.level == 0 ? source->left_out : NULL };

	return export_directory(git_repository_path(root.module.repo->git), &inner, to,
				listing_size, err);
}

int pack_export_history(const char *mirror, const char *basis, const char *head, int to,
			struct error *err)
{
	scoped(buffer) revisions = { 0 };

	buffer_printf(&revisions, "--shallow %s\n%s\n", basis, head);
	return write_pack(mirror, &revisions, true, to, err);
}

int pack_export_ancestry(struct repo *repo, const char *commit, int to, int shallow,
			 struct error *err)
{
	const char *mirror = git_repository_path(repo->git);
	owned(char) path = text_format("%s/shallow", mirror);
	scoped(buffer) boundary = { 0 };
	scoped(buffer) revisions = { 0 };

	if (file_exists(path) && file_read(path, SHALLOW_MAX, &boundary, err) < 0)
		return -1;
	if (fd_write_all(shallow, boundary.data, boundary.size) < 0)
		return error_errno(err, "cannot write the history");
	buffer_printf(&revisions, "%s\n", commit);
	return write_pack(mirror, &revisions, true, to, err);
}
