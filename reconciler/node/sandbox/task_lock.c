#include "node/sandbox/task_lock.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/digest.h"
#include "base/file.h"
#include "base/text.h"
#include "node/sandbox/directory.h"

#define NAME "tasks"

/* Of a digest. So many make an offset that is never negative. */
enum { OFFSET_DIGITS = 15 };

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

/* Locks on ranges are independent of flock(), and may lie beyond the end of the file. */
static struct flock byte_for(const char *name, short type)
{
	owned(char) digest = digest_text(name);
	owned(char) digits = text_slice(digest, OFFSET_DIGITS);

	return (struct flock){ .l_type = type, .l_start = strtoll(digits, NULL, 16), .l_len = 1 };
}

int task_lock_claim(int lock, const char *name)
{
	struct flock byte = byte_for(name, F_RDLCK);

	return fcntl(lock, F_OFD_SETLK, &byte);
}

bool task_lock_is_claimed(const struct host *host, const char *stack, const char *name)
{
	owned_fd lock = open_file(host, stack);
	struct flock byte = byte_for(name, F_WRLCK);

	if (lock < 0)
		return errno != ENOENT;
	return fcntl(lock, F_OFD_GETLK, &byte) < 0 || byte.l_type != F_UNLCK;
}
