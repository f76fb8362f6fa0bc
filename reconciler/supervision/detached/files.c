#include "supervision/detached/files.h"

#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/text.h"
#include "supervision/detached/output.h"

#define LOST "it was lost with its supervisor, as in a reboot or when its stack is killed"

/* The end is JSON, followed by NUL bytes up to this size. */
enum { END_SIZE = 4096 };

char *detached_directory(const char *data_dir, const char *id)
{
	return text_format("%s/" DETACHED_DIRECTORY "/%s", data_dir, id);
}

int detached_open(const char *directory, const char *name, int flags)
{
	owned(char) path = text_format("%s/%s", directory, name);

	return open(path, flags | O_NONBLOCK | O_CLOEXEC, 0600);
}

static int make_file(const char *directory, const char *name, off_t size, struct error *err)
{
	owned_fd file = detached_open(directory, name, O_RDWR | O_CREAT | O_EXCL);
	int code = file < 0 ? errno : posix_fallocate(file, 0, size);

	return code ? error_code(err, code, "cannot create '%s/%s'", directory, name) : 0;
}

static int make_pipe(const char *directory, const char *name, struct error *err)
{
	owned(char) path = text_format("%s/%s", directory, name);

	return mkfifo(path, 0600) < 0 ? error_errno(err, "cannot create '%s'", path) : 0;
}

int detached_make(const char *directory, struct error *err)
{
	owned(char) all = path_parent(directory);

	if (directory_make(all, 0700, err) < 0 || directory_make(directory, 0700, err) < 0 ||
	    make_file(directory, DETACHED_OUTPUT, OUTPUT_FILE_SIZE, err) < 0 ||
	    make_file(directory, DETACHED_END, END_SIZE, err) < 0 ||
	    make_pipe(directory, DETACHED_INPUT, err) < 0 ||
	    make_pipe(directory, DETACHED_CONTROL, err) < 0)
		return -1;
	return directory_sync(all, err);
}

int detached_connect(const char *directory, int *control, struct error *err)
{
	*control = detached_open(directory, DETACHED_CONTROL, O_WRONLY);
	if (*control >= 0 || errno == ENXIO || errno == ENOENT)
		return 0;
	return error_errno(err, "cannot open '%s/" DETACHED_CONTROL "'", directory);
}

bool detached_has_ended(int control, int timeout_ms)
{
	return control < 0 || poll(&(struct pollfd){ .fd = control }, 1, timeout_ms) > 0;
}

int detached_ask(int control, const struct detached_request *request, struct error *err)
{
	if (control < 0 || write(control, request, sizeof(*request)) >= 0 || errno == EPIPE)
		return 0;
	return error_errno(err, "cannot reach the command's supervisor");
}

int detached_write_end(const char *directory, const struct detached_end *end, struct error *err)
{
	owned(json) json = json_pack("{sI si so}", "moment", (json_int_t)end->moment, "exit_status",
				     end->exit_status, "cause", json_text(end->cause));
	owned(char) text = json_canonical(json);
	owned_fd file = detached_open(directory, DETACHED_END, O_WRONLY);

	if (file < 0 || fd_write_all(file, text, strlen(text) + 1) < 0)
		return error_errno(err, "cannot write '%s/" DETACHED_END "'", directory);
	return 0;
}

bool detached_read_end(int file, struct detached_end *end)
{
	scoped(error) ignored = { 0 };
	char text[END_SIZE] = { 0 };
	owned(json) json = NULL;

	if (pread(file, text, sizeof(text) - 1, 0) < 0 ||
	    json_parse(text, strlen(text), &json, &ignored) < 0) {
		*end = (struct detached_end){ clock_now(), -1, text_copy(LOST) };
		return false;
	}
	*end = (struct detached_end){ json_get_number(json, "moment"),
				      (int)json_get_number(json, "exit_status"),
				      text_copy(json_get_text(json, "cause")) };
	return true;
}

void detached_end_show(const struct detached_end *end, json_t *object)
{
	bool has_status = end && end->exit_status >= 0;

	json_object_update_new(
		object, json_pack("{ss so so}", "state", end ? "ended" : "running", "exit_status",
				  has_status ? json_integer(end->exit_status) : json_null(),
				  "cause", json_text(end ? end->cause : NULL)));
}

void detached_end_release(struct detached_end *end)
{
	free(take(end->cause));
}
