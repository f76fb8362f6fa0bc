#include "base/staged_file.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/random.h"
#include "base/text.h"

static const struct staged_file *volatile pending;

static void on_signal(int number)
{
	if (pending)
		unlinkat(pending->directory, pending->temporary, 0);
	signal(number, SIG_DFL);
	raise(number);
}

void staged_file_remove_on_signals(void)
{
	static const int numbers[] = { SIGHUP, SIGINT, SIGTERM };

	/* One that is ignored, as under nohup, stays so. */
	for (size_t i = 0; i < ARRAY_SIZE(numbers); i++)
		if (signal(numbers[i], on_signal) == SIG_IGN)
			signal(numbers[i], SIG_IGN);
}

static void choose_name(struct staged_file *file, int directory)
{
	owned(char) id = random_hex(8);

	*file = (struct staged_file){ directory, -1, text_format(".paddock-%s.part", id) };
	pending = file;
}

int staged_file_open(struct staged_file *file, int directory)
{
	choose_name(file, directory);
	file->fd = openat(directory, file->temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
			  0600);
	return file->fd < 0 ? -1 : 0;
}

int staged_file_link(struct staged_file *file, int directory, const char *target)
{
	choose_name(file, directory);
	return symlinkat(target, directory, file->temporary);
}

/* A crash must not leave an empty file where there was a whole one. */
static int prepare_to_replace(const struct staged_file *file, const char *name)
{
	struct stat old;

	if (fstatat(file->directory, name, &old, AT_SYMLINK_NOFOLLOW) < 0 || !S_ISREG(old.st_mode))
		return 0;
	/* EINVAL is an owner that the caller's user namespace does not have. */
	if (fchown(file->fd, old.st_uid, old.st_gid) < 0 && errno != EPERM && errno != EINVAL)
		return -1;
	return fsync(file->fd);
}

int staged_file_commit(struct staged_file *file, const char *name)
{
	/* Some file systems report a full disk only when the file is closed. */
	if (file->fd >= 0 && (prepare_to_replace(file, name) < 0 || close(fd_take(&file->fd)) < 0))
		return -1;
	if (renameat(file->directory, file->temporary, file->directory, name) < 0)
		return -1;
	pending = NULL;
	free(take(file->temporary));
	return 0;
}

void staged_file_release(struct staged_file *file)
{
	if (!file->temporary)
		return;
	fd_close(&file->fd);
	unlinkat(file->directory, file->temporary, 0);
	pending = NULL;
	free(take(file->temporary));
}
