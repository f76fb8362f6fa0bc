#include "supervision/lock.h"

#include <fcntl.h>

void lock_take(int fd)
{
	fcntl(fd, F_OFD_SETLK, &(struct flock){ .l_type = F_RDLCK });
}

void lock_drop(int fd)
{
	fcntl(fd, F_OFD_SETLK, &(struct flock){ .l_type = F_UNLCK });
}

bool lock_is_held(int fd)
{
	struct flock found = { .l_type = F_WRLCK };

	return fcntl(fd, F_OFD_GETLK, &found) == 0 && found.l_type != F_UNLCK;
}
