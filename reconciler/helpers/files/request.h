/* Parses the head of an HTTP request to the file server. Nothing here does I/O. */
#pragma once

#include "base/memory.h"

enum { REQUEST_SIZE_MAX = 16384 };

enum status {
	STATUS_INCOMPLETE = 0, /* the head has not ended yet */
	STATUS_OK = 200,
	STATUS_MOVED = 301,
	STATUS_BAD_REQUEST = 400,
	STATUS_NOT_FOUND = 404,
	STATUS_BAD_METHOD = 405,
	STATUS_TOO_LARGE = 431,
	STATUS_UNAVAILABLE = 503,
};

struct request {
	char *line;	/* the request line, for the log; NULL unless it is printable ASCII */
	bool head_only; /* the method is HEAD */
	char *path;	/* decoded and relative, with no empty or hidden part; "" is the top */
	bool slash;	/* the path ended in a slash */
	char *query;	/* as it was sent, with its '?'; or "" */
};

/*
 * Fills a zeroed request, which the caller releases whatever the result. The
 * path and the query are set only with STATUS_OK.
 */
enum status request_parse(const char *bytes, size_t size, struct request *request);
void request_release(struct request *request);

/* True if any part of the path starts with a dot, other than ".well-known". */
bool path_is_hidden(const char *path);
