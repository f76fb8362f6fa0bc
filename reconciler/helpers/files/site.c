#include "helpers/files/site.h"

#include <fcntl.h>
#include <string.h>

#include "base/file.h"
#include "base/log.h"
#include "base/text.h"
#include "helpers/files/mime.h"

#define NOT_FOUND_PAGE "404.html"

/*
 * Links are resolved first and judged by where they lead. The result is then
 * opened one part at a time, following none, so a link swapped in meanwhile
 * leads nowhere. openat2() would do this in one call, but the sandbox's
 * RestrictSUIDSGID= forbids it.
 */
static int open_below(const char *root, const char *path, struct stat *info)
{
	scoped(strings) parts = { 0 };
	owned(char) wanted = text_format("%s/%s", root, path);
	owned(char) real = realpath(wanted, NULL);

	if (!real)
		return -1;

	const char *below = text_equal(root, "/") ? real : text_after(real, root);

	if (!below || (*below != '/' && *below != '\0') || path_is_hidden(below)) {
		errno = ENOENT;
		return -1;
	}

	owned_fd fd = open(root, O_RDONLY | O_DIRECTORY | O_NOFOLLOW);

	strings_split(&parts, below, "/");
	for (size_t i = 0; fd >= 0 && i < parts.count; i++) {
		owned_fd parent = fd_take(&fd);

		fd = openat(parent, parts.items[i], O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY);
	}
	return fd < 0 || fstat(fd, info) < 0 ? -1 : fd_take(&fd);
}

/* Returns STATUS_MOVED for a directory. */
static enum status open_file(const struct site *site, const char *path, struct site_file *file)
{
	struct stat info;
	owned_fd fd = open_below(site->root, path, &info);

	if (fd < 0 && (errno == EMFILE || errno == ENFILE || errno == ENOMEM || errno == EIO))
		return STATUS_UNAVAILABLE;
	if (fd >= 0 && S_ISDIR(info.st_mode))
		return STATUS_MOVED;
	if (fd < 0 || !S_ISREG(info.st_mode))
		return STATUS_NOT_FOUND;
	file->fd = fd_take(&fd);
	file->info = info;
	file->type = mime_type(path);
	return STATUS_OK;
}

static enum status open_page(const struct site *site, const char *path, struct site_file *file)
{
	enum status status = open_file(site, path, file);

	return status == STATUS_MOVED ? STATUS_NOT_FOUND : status;
}

static enum status open_requested(const struct site *site, const struct request *request,
				  struct site_file *file)
{
	if (!request->slash)
		return open_file(site, request->path, file);

	owned(char) index = text_format("%s/index.html", request->path);

	return open_page(site, index, file);
}

/*
 * Tells a route of the application from a missing asset. A browser names HTML only when it opens a
 * page. It loads a script with a wildcard, as curl loads anything, so then the name decides.
 */
static bool is_route(const struct request *request)
{
	/* Programs ask for these paths to learn whether the site has them. */
	if (text_after(request->path, ".well-known/"))
		return false;
	switch (request->html) {
	case HTML_BY_NAME:
		return true;
	case HTML_BY_WILDCARD:
		return request->slash || !strchr(path_name(request->path), '.');
	case HTML_REFUSED:
		break;
	}
	return false;
}

static enum status open_fallback(const struct site *site, struct site_file *file)
{
	enum status status = open_page(site, site->fallback, file);

	if (status == STATUS_NOT_FOUND)
		log_warning("the fallback '%s' is not a readable file in %s", site->fallback,
			    site->root);
	return status;
}

enum status site_find(const struct site *site, const struct request *request, enum status status,
		      struct site_file *file)
{
	if (status == STATUS_OK) {
		status = open_requested(site, request, file);
		file->depends_on_accept = status == STATUS_NOT_FOUND && site->fallback;
		if (file->depends_on_accept && is_route(request))
			return open_fallback(site, file);
	}
	if (status == STATUS_NOT_FOUND)
		open_page(site, NOT_FOUND_PAGE, file);
	return status;
}

void site_file_release(struct site_file *file)
{
	fd_close(&file->fd);
}
