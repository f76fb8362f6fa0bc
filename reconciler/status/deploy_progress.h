/* How far one stack has come toward what a commit declares for it. It does no I/O. */
#pragma once

#include "model/record.h"

/* Stands in for a digest where a commit does not declare the stack. */
#define DEPLOY_REMOVAL ""

enum progress {
	PROGRESS_NOT_BEGUN,
	PROGRESS_UNDER_WAY,
	PROGRESS_DONE,
	PROGRESS_FAILED,
};

/*
 * `goal` is the digest of the release to reach, or DEPLOY_REMOVAL. `wanted` is what the main branch
 * declares now. It and the record may be NULL. After a failure, `cause` points into the record.
 */
enum progress deploy_progress(const struct record *record, const char *goal,
			      const struct release *wanted, const char **cause);
