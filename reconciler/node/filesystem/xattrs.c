#include "node/filesystem/xattrs.h"

#include <errno.h>
#include <linux/limits.h>
#include <string.h>
#include <sys/xattr.h>

#include "base/text.h"

int xattrs_read(int handle, struct xattrs *xattrs)
{
	/* The calls that take a descriptor refuse one that was opened with O_PATH. */
	owned(char) path = text_format("/proc/self/fd/%d", handle);
	char names[XATTR_LIST_MAX], value[XATTR_SIZE_MAX];
	ssize_t length = listxattr(path, names, sizeof(names));

	if (length < 0)
		return errno == EOPNOTSUPP ? 0 : -1;
	for (const char *name = names; name < names + length; name += strlen(name) + 1) {
		ssize_t size = getxattr(path, name, value, sizeof(value));

		if (size < 0)
			return -1;

		struct xattr *xattr = list_add(xattrs);

		*xattr = (struct xattr){ .name = text_copy(name) };
		buffer_add(&xattr->value, value, (size_t)size);
	}
	return 0;
}

int xattrs_write(int directory, const char *name, const struct xattrs *xattrs)
{
	owned(char) path = text_format("/proc/self/fd/%d/%s", directory, name);

	list_each (xattr, xattrs)
		if (lsetxattr(path, xattr->name, xattr->value.data, xattr->value.size, 0) < 0)
			return -1;
	return 0;
}

void xattrs_release(struct xattrs *xattrs)
{
	list_each (xattr, xattrs) {
		free(xattr->name);
		buffer_release(&xattr->value);
	}
	free(xattrs->items);
	*xattrs = (struct xattrs){ 0 };
}
