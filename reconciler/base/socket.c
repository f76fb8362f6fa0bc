#include "base/socket.h"

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"

/* Makes an address that goes through the directory's descriptor, so that it is always short. */
static int address_in(int directory, const char *name, struct sockaddr_un *address)
{
	*address = (struct sockaddr_un){ .sun_family = AF_UNIX };

	int length = snprintf(address->sun_path, sizeof(address->sun_path), "/proc/self/fd/%d/%s",
			      directory, name);

	if ((size_t)length < sizeof(address->sun_path))
		return 0;
	errno = ENAMETOOLONG;
	return -1;
}

static int open_parent(const char *path)
{
	owned(char) parent = path_parent(path);

	return open(parent, O_PATH | O_DIRECTORY | O_CLOEXEC);
}

int socket_listen(const char *path, mode_t mode, int *listener, struct error *err)
{
	static const char aside[] = ".new-socket";
	owned_fd directory = open_parent(path);
	owned_fd fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
	struct sockaddr_un address;

	if (directory < 0 || fd < 0 || (unlinkat(directory, aside, 0) < 0 && errno != ENOENT) ||
	    address_in(directory, aside, &address) < 0 ||
	    bind(fd, (struct sockaddr *)&address, sizeof(address)) < 0 ||
	    fchmodat(directory, aside, mode, 0) < 0 || listen(fd, SOMAXCONN) < 0 ||
	    renameat(directory, aside, directory, path_name(path)) < 0)
		return error_errno(err, "cannot listen on '%s'", path);
	*listener = fd_take(&fd);
	return 0;
}

static int connect_to(const struct sockaddr_un *address)
{
	owned_fd fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);

	if (fd < 0 || connect(fd, (const struct sockaddr *)address, sizeof(*address)) < 0)
		return -1;
	return fd_take(&fd);
}

int socket_connect(const char *path)
{
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	int length = snprintf(address.sun_path, sizeof(address.sun_path), "%s", path);

	/* A path that fits needs no /proc, which a confined process does not have. */
	if ((size_t)length < sizeof(address.sun_path))
		return connect_to(&address);

	owned_fd directory = open_parent(path);

	if (directory < 0 || address_in(directory, path_name(path), &address) < 0)
		return -1;
	return connect_to(&address);
}
