#include "status/deploy_progress.h"

#include "base/text.h"

static enum progress removal_progress(const struct record *record, const char **cause)
{
	if (!record || !record_is_live(record) || record->release->terms.origin.kind != ORIGIN_MAIN)
		return PROGRESS_DONE;
	if (!record_is_ending(record))
		return PROGRESS_NOT_BEGUN;
	*cause = record->reason;
	return *cause ? PROGRESS_FAILED : PROGRESS_UNDER_WAY;
}

/* A stack that has expired stays gone until its own declaration changes. */
static bool has_had_its_time(const struct record *record, const struct release *wanted)
{
	return (record->state == RECORD_EXPIRING || record->state == RECORD_EXPIRED) && wanted &&
	       text_equal(wanted->terms.own_digest, record->release->terms.own_digest);
}

enum progress deploy_progress(const struct record *record, const char *goal,
			      const struct release *wanted, const char **cause)
{
	if (text_equal(goal, DEPLOY_REMOVAL))
		return removal_progress(record, cause);
	if (record && has_had_its_time(record, wanted))
		return PROGRESS_DONE;
	if (!record || !record_is_in_service(record))
		return PROGRESS_NOT_BEGUN;
	if (text_equal(record->failed_update.digest, goal)) {
		*cause = record->failed_update.reason;
		return PROGRESS_FAILED;
	}
	if (text_equal(record->release->digest, goal)) {
		if (record->state == RECORD_READY || record->state == RECORD_REPAIR_FAILED)
			return PROGRESS_DONE;
		/* The reason stays while the same release is tried again. */
		*cause = record->reason;
		return *cause ? PROGRESS_FAILED : PROGRESS_UNDER_WAY;
	}
	/* The pass in which a release becomes ready may already start the update to the next. */
	if (record->fallback && text_equal(record->fallback->digest, goal) &&
	    !release_equal(record->fallback, wanted))
		return PROGRESS_DONE;
	return PROGRESS_NOT_BEGUN;
}
