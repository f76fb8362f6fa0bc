/* Finds the file that answers a request: the one it names, the fallback, or the site's 404.html. */
#pragma once

#include <sys/stat.h>

#include "helpers/files/request.h"

struct site {
	const char *root;     /* absolute, with no link in it */
	const char *fallback; /* relative to the root; or NULL */
};

struct site_file {
	int fd; /* -1 if no file answers; `info` and `type` are then not set */
	struct stat info;
	const char *type;
	bool depends_on_accept; /* another Accept header could have had another answer */
};

/*
 * Takes a request and what request_parse() said of it, and returns the status so far. It fills a
 * `file` whose `fd` is -1. There is always a file with STATUS_OK, and may be with STATUS_NOT_FOUND.
 */
enum status site_find(const struct site *site, const struct request *request, enum status status,
		      struct site_file *file);
void site_file_release(struct site_file *file);
