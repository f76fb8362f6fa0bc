#include "base/file.h"

#include <dirent.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/random.h"
#include "base/text.h"

static int path_failure(struct error *err, const char *verb, const char *path)
{
	int code = errno;

	error_code(err, code, "cannot %s '%s'", verb, path);
	if (code == ENOENT)
		err->kind = FAULT_MISSING;
	else if (code == EACCES)
		err->kind = FAULT_DENIED;
	return -1;
}

void fd_close(int *fd)
{
	int saved = errno;

	if (*fd >= 0)
		close(*fd);
	*fd = -1;
	errno = saved;
}

int fd_take(int *fd)
{
	int taken = *fd;

	*fd = -1;
	return taken;
}

int fd_reopen_reading(int fd)
{
	owned(char) path = text_format("/proc/self/fd/%d", fd);

	return open(path, O_RDONLY | O_CLOEXEC);
}

int fd_read_all(int fd, size_t limit, struct buffer *into)
{
	char chunk[16384];

	for (size_t total = 0;;) {
		ssize_t got = TEMP_FAILURE_RETRY(read(fd, chunk, sizeof(chunk)));

		if (got <= 0)
			return (int)got;
		total += (size_t)got;
		if (total > limit) {
			errno = EFBIG;
			return -1;
		}
		buffer_add(into, chunk, (size_t)got);
	}
}

int fd_write_all(int fd, const void *bytes, size_t size)
{
	for (size_t done = 0; done < size;) {
		ssize_t wrote = TEMP_FAILURE_RETRY(
			write(fd, (const char *)bytes + done, size - done));

		if (wrote < 0)
			return -1;
		done += (size_t)wrote;
	}
	return 0;
}

bool file_exists(const char *path)
{
	return faccessat(AT_FDCWD, path, F_OK, AT_SYMLINK_NOFOLLOW) == 0;
}

int file_read(const char *path, size_t limit, struct buffer *into, struct error *err)
{
	owned_fd fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);

	if (fd >= 0 && fd_read_all(fd, limit, into) == 0)
		return 0;
	if (errno == EFBIG)
		return error_set(err, FAULT_INPUT, "'%s' is larger than %zu bytes", path, limit);
	return path_failure(err, "read", path);
}

char *file_read_text(const char *path)
{
	scoped(buffer) contents = { 0 };
	scoped(error) ignored = { 0 };

	if (file_read(path, 1 << 20, &contents, &ignored) < 0)
		return NULL;

	char *text = buffer_take(&contents);

	text_trim_end(text);
	return text;
}

/* Returns a hidden, random name in the same directory, so that two writers do not collide. */
static char *temporary_name(const char *path)
{
	owned(char) parent = path_parent(path);
	owned(char) suffix = random_hex(6);

	return text_format("%s/.new-%s", parent, suffix);
}

static int abandon(const char *aside, const char *path, struct error *err)
{
	path_failure(err, "write", path);
	unlink(aside);
	return -1;
}

int file_replace(const char *path, const void *bytes, size_t size, struct file_options options,
		 struct error *err)
{
	owned(char) aside = temporary_name(path);
	owned(char) parent = path_parent(path);
	owned_fd fd = open(aside, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);

	if (fd < 0)
		return path_failure(err, "write", path);
	if (fd_write_all(fd, bytes, size) < 0 ||
	    (options.owner && fchown(fd, options.owner, options.owner) < 0) ||
	    fchmod(fd, options.mode ? options.mode : 0644) < 0 ||
	    (options.durable && fsync(fd) < 0) || rename(aside, path) < 0)
		return abandon(aside, path, err);
	return options.durable ? directory_sync(parent, err) : 0;
}

int file_replace_text(const char *path, const char *text, struct file_options options,
		      struct error *err)
{
	return file_replace(path, text, strlen(text), options, err);
}

int file_write_in_place(const char *path, const char *text, struct error *err)
{
	owned_fd fd = open(path, O_WRONLY | O_CLOEXEC);

	if (fd < 0 || fd_write_all(fd, text, strlen(text)) < 0)
		return path_failure(err, "write", path);
	return 0;
}

int file_link(const char *path, const char *target, struct error *err)
{
	owned(char) aside = temporary_name(path);

	if (symlink(target, aside) < 0 || rename(aside, path) < 0)
		return abandon(aside, path, err);
	return 0;
}

int file_move(const char *from, const char *to, struct error *err)
{
	owned(char) directory = path_parent(to);

	if (rename(from, to) < 0)
		return error_errno(err, "cannot move '%s' to '%s'", from, to);
	return directory_sync(directory, err);
}

int file_remove(const char *path, struct error *err)
{
	if (unlink(path) < 0 && errno != ENOENT)
		return path_failure(err, "remove", path);
	return 0;
}

bool directory_exists(const char *path)
{
	struct stat status;

	return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

int directory_make(const char *path, mode_t mode, struct error *err)
{
	int result = mkdir(path, mode);

	if (result < 0 && errno == ENOENT && *path) {
		owned(char) parent = path_parent(path);

		if (directory_make(parent, 0755, err) < 0)
			return -1;
		result = mkdir(path, mode);
	}
	if (result < 0 ? errno != EEXIST : chmod(path, mode) < 0)
		return path_failure(err, "create", path);
	return 0;
}

DEFINE_OWNED_AS(directory, DIR, closedir)

int directory_list(const char *path, struct strings *names, struct error *err)
{
	return directory_search(path, "", names, err);
}

int directory_search(const char *path, const char *part, struct strings *names, struct error *err)
{
	owned(directory) directory = opendir(path);

	if (!directory)
		return errno == ENOENT ? 0 : path_failure(err, "read", path);
	for (;;) {
		errno = 0;

		const struct dirent *entry = readdir(directory);

		if (!entry)
			break;
		if (strstr(entry->d_name, part) && !text_equal(entry->d_name, ".") &&
		    !text_equal(entry->d_name, ".."))
			strings_add(names, entry->d_name);
	}
	if (errno != 0)
		return path_failure(err, "read", path);
	strings_sort(names);
	return 0;
}

int directory_sync(const char *path, struct error *err)
{
	owned_fd fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	if (fd < 0 || fsync(fd) < 0)
		return path_failure(err, "sync", path);
	return 0;
}

int directory_lock(const char *path, int kind, struct error *err)
{
	owned_fd lock = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	if (lock < 0 || TEMP_FAILURE_RETRY(flock(lock, kind)) < 0)
		return error_errno(err, "cannot lock '%s'", path);
	return fd_take(&lock);
}

char *path_parent(const char *path)
{
	const char *slash = strrchr(path, '/');

	if (!slash)
		return text_copy(".");
	return text_slice(path, slash == path ? 1 : (size_t)(slash - path));
}

const char *path_name(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash ? slash + 1 : path;
}

char *path_absolute(const char *path)
{
	char *resolved = realpath(path, NULL);

	if (resolved)
		return resolved;
	if (text_equal(path, "."))
		return text_copy(path);

	owned(char) parent = path_parent(path);
	owned(char) base = path_absolute(parent);
	const char *name = path_name(path);

	if (!*name || text_equal(name, "."))
		return take(base);
	return text_format("%s/%s", text_equal(base, "/") ? "" : base, name);
}

char *path_nearest_existing(const char *path)
{
	char *existing = text_copy(path);

	while (!file_exists(existing))
		text_move(&existing, path_parent(existing));
	return existing;
}
