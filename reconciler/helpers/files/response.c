#include "helpers/files/response.h"

#include <ctype.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/text.h"
#include "helpers/files/mime.h"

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

static enum status find_file(const char *root, const char *path, bool is_index,
			     struct response *response)
{
	struct stat info;
	owned_fd fd = open_below(root, path, &info);

	if (fd < 0 && (errno == EMFILE || errno == ENFILE || errno == ENOMEM || errno == EIO))
		return STATUS_UNAVAILABLE;
	if (fd >= 0 && S_ISDIR(info.st_mode) && !is_index)
		return STATUS_MOVED;
	if (fd < 0 || !S_ISREG(info.st_mode))
		return STATUS_NOT_FOUND;
	response->file = fd_take(&fd);
	response->size = info.st_size;
	return STATUS_OK;
}

/*
 * The location is encoded from the cleaned path, so it can neither name a host nor end the header.
 */
static void add_location(struct buffer *head, const struct request *request)
{
	buffer_add_text(head, "Location: /");
	for (const char *at = request->path; *at; at++) {
		if (isalnum((unsigned char)*at) || strchr("/-._~", *at))
			buffer_add(head, at, 1);
		else
			buffer_printf(head, "%%%02X", (unsigned char)*at);
	}
	buffer_printf(head, "%s%s\r\n", *request->path ? "/" : "", request->query);
}

static const char *status_phrase(enum status status)
{
	switch (status) {
	case STATUS_OK:
		return "OK";
	case STATUS_MOVED:
		return "Moved Permanently";
	case STATUS_NOT_FOUND:
		return "Not Found";
	case STATUS_BAD_METHOD:
		return "Method Not Allowed";
	case STATUS_TOO_LARGE:
		return "Request Header Fields Too Large";
	case STATUS_UNAVAILABLE:
		return "Service Unavailable";
	case STATUS_BAD_REQUEST:
	case STATUS_INCOMPLETE:
		break;
	}
	return "Bad Request";
}

static void write_head(const struct request *request, const char *path, struct response *response)
{
	struct buffer *head = &response->head;
	const char *phrase = status_phrase(response->status);
	bool found = response->status == STATUS_OK;

	/* A stack's files change with every merge, so a browser must ask again each time. */
	buffer_printf(head,
		      "HTTP/1.1 %d %s\r\nContent-Type: %s\r\nContent-Length: %lld\r\n"
		      "Cache-Control: no-cache\r\nX-Content-Type-Options: nosniff\r\n"
		      "Connection: close\r\n",
		      response->status, phrase, mime_type(found ? path : ".txt"),
		      found ? (long long)response->size : (long long)strlen(phrase) + 1);
	if (response->status == STATUS_MOVED)
		add_location(head, request);
	if (response->status == STATUS_BAD_METHOD)
		buffer_add_text(head, "Allow: GET, HEAD\r\n");
	buffer_add_text(head, "\r\n");
	if (request->head_only)
		response->size = 0;
	else if (!found)
		buffer_printf(head, "%s\n", phrase);
}

void response_make(const char *root, const struct request *request, enum status status,
		   struct response *response)
{
	owned(char) path = NULL;

	if (status == STATUS_OK) {
		path = text_format("%s%s", request->path, request->slash ? "/index.html" : "");
		status = find_file(root, path, request->slash, response);
	}
	response->status = status;
	write_head(request, path, response);
}

void response_release(struct response *response)
{
	buffer_release(&response->head);
	fd_close(&response->file);
}
