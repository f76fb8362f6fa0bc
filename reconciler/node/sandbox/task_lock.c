#include "node/sandbox/task_lock.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "node/sandbox/directory.h"

#define NAME "tasks"

static char *path_of(const struct host *host, const char *stack)
{
	owned(char) inside = sandbox_path(stack, NAME);

	return host_path(host, inside);
}

static int open_file(const struct host *host, const char *stack)
{
	owned(char) path = path_of(host, stack);

	return open(path, O_RDONLY | O_CLOEXEC);
}

int task_lock_open(const char *stack, struct error *err)
{
	owned(char) path = sandbox_path(stack, NAME);
	owned_fd file = open(path, O_RDONLY | O_CREAT | O_CLOEXEC, 0600);

	return file < 0 ? error_errno(err, "cannot create '%s'", path) : 0;
}

int task_lock_close(const struct host *host, const char *stack)
{
	owned(char) path = path_of(host, stack);
	int lock = open_file(host, stack);

	unlink(path);
	return lock;
}

bool task_lock_is_free(int lock)
{
	return lock < 0 || flock(lock, LOCK_EX | LOCK_NB) == 0;
}

int task_lock_take_alone(const struct host *host, const char *stack)
{
	owned_fd lock = open_file(host, stack);

	return task_lock_is_free(lock) ? fd_take(&lock) : -1;
}

int task_lock_take(const struct host *host, const char *stack)
{
	owned_fd lock = open_file(host, stack);

	if (lock < 0 || TEMP_FAILURE_RETRY(flock(lock, LOCK_SH)) < 0 || task_lock_was_closed(lock))
		return -1;
	return fd_take(&lock);
}

bool task_lock_was_closed(int lock)
{
	struct stat status;

	return fstat(lock, &status) < 0 || status.st_nlink == 0;
}
