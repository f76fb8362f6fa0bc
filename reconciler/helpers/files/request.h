/* Parses the head of an HTTP request to the file server. Nothing here does I/O. */
#pragma once

#include <stdint.h>

#include "base/strings.h"

enum { REQUEST_SIZE_MAX = 16384 };

enum status {
	STATUS_INCOMPLETE = 0, /* the head has not ended yet */
	STATUS_OK = 200,
	STATUS_PARTIAL = 206,
	STATUS_MOVED = 301,
	STATUS_NOT_MODIFIED = 304,
	STATUS_BAD_REQUEST = 400,
	STATUS_NOT_FOUND = 404,
	STATUS_BAD_METHOD = 405,
	STATUS_PRECONDITION_FAILED = 412,
	STATUS_BAD_RANGE = 416,
	STATUS_TOO_LARGE = 431,
	STATUS_UNAVAILABLE = 503,
};

/* The preferred form of a date in a header, for strftime() and strptime(). */
#define HTTP_DATE_FORMAT "%a, %d %b %Y %H:%M:%S GMT"

/* What the Accept header says about HTML. */
enum html_acceptance {
	HTML_BY_WILDCARD, /* also if there is no such header */
	HTML_BY_NAME,	  /* as when a browser opens a page */
	HTML_REFUSED,
};

enum range_kind {
	RANGE_NONE,   /* also for a malformed range, and for several */
	RANGE_SPAN,   /* from `first` to `last`, which is INT64_MAX if the end is open */
	RANGE_SUFFIX, /* the final `length` bytes */
};

struct range {
	enum range_kind kind;
	int64_t first, last, length;
};

/* What a conditional header compares the file with. */
struct condition {
	bool present;	     /* the header was sent, even if it could not be read */
	struct strings tags; /* each is "*", or an entity tag with its quotes and any W/ */
	bool has_date;
	int64_t date; /* in seconds since 1970 */
};

struct request {
	char *line;	/* the request line, for the log; NULL unless it is printable ASCII */
	bool head_only; /* the method is HEAD */
	char *path;	/* decoded and relative, with no empty or hidden part; "" is the top */
	bool slash;	/* the path ended in a slash */
	char *query;	/* as it was sent, with its '?'; or "" */
	enum html_acceptance html;
	struct range range;
	struct condition if_match, if_none_match, if_modified_since, if_unmodified_since, if_range;
};

/*
 * Fills a zeroed request, which the caller releases whatever the result. The
 * path and the query are set only with STATUS_OK.
 */
enum status request_parse(const char *bytes, size_t size, struct request *request);
void request_release(struct request *request);

/* True if any part of the path starts with a dot, other than ".well-known". */
bool path_is_hidden(const char *path);
