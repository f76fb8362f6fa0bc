/* How the backups of a stack, or of the host's own files, have gone, and when the next is due. */
#pragma once

#include "model/codec.h"
#include "spec/stack/definition.h"

struct backup_history {
	int64_t scheduled_since; /* when it got its schedule; 0 without one */
	int64_t succeeded_at;	 /* when the last one that succeeded began, or 0 */

	/* About the failures since then. */
	char *failure; /* why the last one failed, or NULL */
	int64_t failed_at;
	unsigned failures;
};

/* Starts or stops the clock by which a first backup becomes due. */
void backup_history_follow(struct backup_history *history, const struct backup_policy *policy,
			   int64_t now);
void backup_history_succeed(struct backup_history *history, int64_t began_at);
void backup_history_fail(struct backup_history *history, const char *why, int64_t now);
void backup_history_release(struct backup_history *history);

/* When the next scheduled backup is to start, which may be in the past; 0 without a schedule. */
int64_t backup_next_at(const struct backup_history *history, const struct backup_policy *policy);
/* A scheduled backup has not succeeded within an hour of its time, or before the next one's. */
bool backup_is_overdue(const struct backup_history *history, const struct backup_policy *policy,
		       int64_t now);
/*
 * As `status` shows it: {succeeded_at, failure, next_at, overdue}; null if nothing is to be told.
 */
json_t *backup_report(const struct backup_history *history, const struct backup_policy *policy,
		      int64_t now);

extern const struct codec codec_backup_history;
