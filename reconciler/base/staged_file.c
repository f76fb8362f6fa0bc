#include "base/staged_file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/random.h"
#include "base/text.h"

static void choose_name(struct staged_file *file, int directory)
{
	owned(char) id = random_hex(8);

	*file = (struct staged_file){ directory, -1, text_format(".paddock-%s.part", id) };
}

int staged_file_open(struct staged_file *file, int directory)
{
	const int flags = O_WRONLY | O_CLOEXEC;

	choose_name(file, directory);
	file->fd = openat(directory, ".", flags | O_TMPFILE, 0600);
	if (file->fd < 0 && errno == EOPNOTSUPP) {
		file->fd = openat(directory, file->temporary, flags | O_CREAT | O_EXCL, 0600);
		file->is_named = file->fd >= 0;
	}
	return file->fd < 0 ? -1 : 0;
}

int staged_file_link(struct staged_file *file, int directory, const char *target)
{
	choose_name(file, directory);
	file->is_named = symlinkat(target, directory, file->temporary) == 0;
	return file->is_named ? 0 : -1;
}

static int give_name(struct staged_file *file)
{
	owned(char) path = text_format("/proc/self/fd/%d", file->fd);

	if (!file->is_named)
		file->is_named = linkat(AT_FDCWD, path, file->directory, file->temporary,
					AT_SYMLINK_FOLLOW) == 0;
	return file->is_named ? 0 : -1;
}

static int finish_writing(struct staged_file *file, const char *name)
{
	struct stat old;
	bool replaces = fstatat(file->directory, name, &old, AT_SYMLINK_NOFOLLOW) == 0 &&
			S_ISREG(old.st_mode);

	/* A crash of the machine must not leave an empty file where there was a whole one. */
	if ((replaces && fsync(file->fd) < 0) || give_name(file) < 0)
		return -1;
	/* EINVAL is an owner that the caller's user namespace does not have. */
	if (replaces && fchown(file->fd, old.st_uid, old.st_gid) < 0 && errno != EPERM &&
	    errno != EINVAL)
		return -1;
	/* Some file systems report a full disk only now. */
	return close(fd_take(&file->fd));
}

int staged_file_commit(struct staged_file *file, const char *name)
{
	if ((file->fd >= 0 && finish_writing(file, name) < 0) ||
	    renameat(file->directory, file->temporary, file->directory, name) < 0)
		return -1;
	file->is_named = false;
	return 0;
}

void staged_file_release(struct staged_file *file)
{
	if (!file->temporary)
		return;
	fd_close(&file->fd);
	if (file->is_named)
		unlinkat(file->directory, file->temporary, 0);
	free(take(file->temporary));
}
