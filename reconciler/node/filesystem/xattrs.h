/* The extended attributes of a file, which include its ACLs and an overlay's notes about it. */
#pragma once

#include "base/buffer.h"

struct xattrs {
	struct xattr {
		char *name;
		struct buffer value;
	} * items;
	size_t count;
};

/* Both return -1 with errno set, and follow no symbolic link. */
int xattrs_read(int handle, struct xattrs *xattrs);
int xattrs_write(int directory, const char *name, const struct xattrs *xattrs);
void xattrs_release(struct xattrs *xattrs);
