#include "supervision/instance_file.h"

#include <fcntl.h>
#include <unistd.h>

#include "base/file.h"

enum { VERSION = 1 };

int instance_file_make(const char *path, unsigned port, struct error *err)
{
	const struct instance_status state = { VERSION, port, .confirmed_start = -1 };

	return file_replace(path, &state, sizeof(state), (struct file_options){ 0 }, err);
}

bool instance_file_read(int file, struct instance_status *state)
{
	bool valid = pread(file, state, sizeof(*state), 0) == sizeof(*state) &&
		     state->version == VERSION;

	if (!valid)
		*state = (struct instance_status){ 0 };
	state->cause[sizeof(state->cause) - 1] = '\0';
	return valid;
}

bool instance_file_load(const char *path, struct instance_status *state)
{
	owned_fd file = open(path, O_RDONLY | O_CLOEXEC);

	return instance_file_read(file, state);
}

int instance_file_confirm(const char *path, struct error *err)
{
	owned_fd file = open(path, O_RDWR | O_CLOEXEC);
	struct instance_status state;

	if (!instance_file_read(file, &state) ||
	    pwrite(file, &state.start, sizeof(state.start),
		   offsetof(struct instance_status, confirmed_start)) < 0)
		return error_errno(err, "cannot update '%s'", path);
	return 0;
}

/* This overwrites memory that the file has already, so it cannot fail for lack of room. */
void instance_file_write(int file, const struct instance_status *state)
{
	const size_t from = offsetof(struct instance_status, start);

	if (lseek(file, (off_t)from, SEEK_SET) >= 0)
		fd_write_all(file, (const char *)state + from, sizeof(*state) - from);
}

bool instance_has_been_ready(const struct instance_status *state)
{
	return state->version == VERSION &&
	       (state->passed || state->confirmed_start == state->start);
}

bool instance_takes_connections(const struct instance_status *state)
{
	return instance_has_been_ready(state) && !state->stopping && !state->unhealthy;
}
