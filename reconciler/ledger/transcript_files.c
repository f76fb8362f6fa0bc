#include "ledger/transcript_files.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/log.h"
#include "base/text.h"
#include "model/layout.h"

void transcript_files_release(struct transcript_files *files)
{
	free(files->directory);
	strings_release(&files->written);
	strings_release(&files->unused);
}

/* A stack that takes over data has the incarnation of one that has just ended. */
void transcript_files_note_written(struct transcript_files *files, const char *path, bool is_new)
{
	strings_add_once(&files->written, path);
	strings_remove(&files->unused, path);
	files->has_new_names = files->has_new_names || is_new;
}

int transcript_files_sync(struct transcript_files *files, struct error *err)
{
	list_each (path, &files->written) {
		owned_fd file = open(*path, O_RDONLY | O_CLOEXEC);

		if (file < 0 ? errno != ENOENT : fdatasync(file) < 0)
			return error_errno(err, "cannot write '%s'", *path);
	}
	if (files->has_new_names && directory_exists(files->directory) &&
	    directory_sync(files->directory, err) < 0)
		return -1;
	strings_release(&files->written);
	files->has_new_names = false;
	return 0;
}

static void remove_or_log(const char *path)
{
	scoped(error) err = { 0 };

	if (file_remove(path, &err) < 0)
		log_error(&err);
}

void transcript_files_remove_unused(struct transcript_files *files)
{
	list_each (path, &files->unused)
		remove_or_log(*path);
	strings_release(&files->unused);
}

void transcript_files_remove_strays(const struct transcript_files *files, const struct map *used,
				    int64_t keep_s)
{
	scoped(strings) names = { 0 };
	scoped(error) err = { 0 };

	if (directory_list(files->directory, &names, &err) < 0)
		log_error(&err);
	list_each (name, &names) {
		owned(char) path = layout_path(files->directory, *name);
		struct stat status;

		if (!map_get(used, path) && stat(path, &status) == 0 &&
		    clock_now() - status.st_mtime > keep_s)
			remove_or_log(path);
	}
}
