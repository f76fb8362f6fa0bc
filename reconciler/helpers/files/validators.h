/* Makes a file's ETag and Last-Modified, and compares a request's conditions with them. */
#pragma once

#include <sys/stat.h>

#include "helpers/files/request.h"

struct validators {
	char etag[sizeof("\"0123456789abcdef\"")];
	int64_t modified; /* in seconds since 1970 */
	/* That second is over, so no further change can get the same date. */
	bool date_is_final;
};

/* `now` is from time(), and was read before `info`. */
struct validators validators_of(const struct stat *info, int64_t now);

/* Returns STATUS_OK, STATUS_NOT_MODIFIED or STATUS_PRECONDITION_FAILED. */
enum status validators_check(const struct validators *validators, const struct request *request);
/* False if If-Range names another version of the file, whose parts would not fit this one's. */
bool validators_allow_range(const struct validators *validators, const struct request *request);
