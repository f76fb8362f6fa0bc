#include "helpers/files/validators.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/text.h"

/* The 64-bit FNV-1a hash. */
static uint64_t hash(const char *text)
{
	uint64_t value = 0xcbf29ce484222325;

	for (; *text; text++)
		value = (value ^ (unsigned char)*text) * 0x100000001b3;
	return value;
}

/*
 * Both validators come from the ctime, which only the kernel sets. The mtime would not do: a
 * reproducible build gives every version of a file the same one, and /src keeps it. Reading the
 * content would hold up the other clients.
 */
struct validators validators_of(const struct stat *info, int64_t now)
{
	struct validators validators = { .modified = info->st_ctime,
					 .date_is_final = info->st_ctime < now };
	owned(char) version = text_format("%ju %jd %jd.%ld", (uintmax_t)info->st_ino,
					  (intmax_t)info->st_size, (intmax_t)info->st_ctime,
					  info->st_ctim.tv_nsec);

	snprintf(validators.etag, sizeof(validators.etag), "\"%016" PRIx64 "\"", hash(version));
	return validators;
}

static bool matches_strongly(const struct validators *validators, const struct condition *condition)
{
	return strings_contain(&condition->tags, validators->etag) ||
	       strings_contain(&condition->tags, "*");
}

/* A proxy that compresses a response marks its tag as weak, and the client sends that one back. */
static bool matches_weakly(const struct validators *validators, const struct condition *condition)
{
	owned(char) weak = text_format("W/%s", validators->etag);

	return matches_strongly(validators, condition) || strings_contain(&condition->tags, weak);
}

/* A later date is no match, because a rollback can bring back a file with an earlier one. */
static bool matches_date(const struct validators *validators, const struct condition *condition)
{
	return validators->date_is_final && condition->has_date &&
	       condition->date == validators->modified;
}

/*
 * The order is that of RFC 9110, section 13.2.2. A header with tags overrides the one with a date.
 */
enum status validators_check(const struct validators *validators, const struct request *request)
{
	const struct condition *unmodified = &request->if_unmodified_since;

	if (request->if_match.present ?
		    !matches_strongly(validators, &request->if_match) :
		    unmodified->has_date && validators->modified > unmodified->date)
		return STATUS_PRECONDITION_FAILED;
	if (request->if_none_match.present ? matches_weakly(validators, &request->if_none_match) :
					     matches_date(validators, &request->if_modified_since))
		return STATUS_NOT_MODIFIED;
	return STATUS_OK;
}

bool validators_allow_range(const struct validators *validators, const struct request *request)
{
	const struct condition *condition = &request->if_range;

	return !condition->present || matches_date(validators, condition) ||
	       (condition->tags.count == 1 && strings_contain(&condition->tags, validators->etag));
}
