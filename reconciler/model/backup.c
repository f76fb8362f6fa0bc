#include "model/backup.h"

#include "base/text.h"
#include "spec/fields/cron.h"

enum { GRACE_S = 60 * 60, FIRST_RETRY_S = 60, DOUBLINGS_MAX = 6 };

static bool is_empty(const void *slot)
{
	const struct backup_history *history = slot;

	return !history->scheduled_since && !history->succeeded_at && !history->failure;
}

static const struct codec_field fields[] = {
	{ "scheduled_since", &codec_moment, offsetof(struct backup_history, scheduled_since) },
	{ "succeeded_at", &codec_moment, offsetof(struct backup_history, succeeded_at) },
	{ "failure", &codec_text, offsetof(struct backup_history, failure) },
	{ "failed_at", &codec_moment, offsetof(struct backup_history, failed_at) },
	{ "failures", &codec_unsigned, offsetof(struct backup_history, failures) },
	{ 0 },
};

const struct codec codec_backup_history = { CODEC_STRUCT(backup_history, fields),
					    .is_null = is_empty };

void backup_history_follow(struct backup_history *history, const struct backup_policy *policy,
			   int64_t now)
{
	if (!policy->schedule)
		history->scheduled_since = 0;
	else if (!history->scheduled_since)
		history->scheduled_since = now;
}

void backup_history_succeed(struct backup_history *history, int64_t began_at)
{
	history->succeeded_at = began_at;
	text_set(&history->failure, NULL);
	history->failed_at = 0;
	history->failures = 0;
}

void backup_history_fail(struct backup_history *history, const char *why, int64_t now)
{
	text_set(&history->failure, why);
	history->failed_at = now;
	history->failures++;
}

void backup_history_release(struct backup_history *history)
{
	codec_release(&codec_backup_history, history);
}

/* The first time of the schedule that no backup has served, or 0. */
static int64_t due_at(const struct backup_history *history, const struct backup_policy *policy)
{
	if (!policy->schedule || !history->scheduled_since)
		return 0;
	return cron_next(policy->schedule, MAX(history->scheduled_since, history->succeeded_at));
}

int64_t backup_next_at(const struct backup_history *history, const struct backup_policy *policy)
{
	int64_t due = due_at(history, policy);

	if (!due || !history->failures)
		return due;

	int64_t wait_s = (int64_t)FIRST_RETRY_S << MIN(history->failures - 1, DOUBLINGS_MAX);
	int64_t retry_at = MIN(history->failed_at + wait_s,
			       cron_next(policy->schedule, history->failed_at));

	return MAX(due, retry_at);
}

bool backup_is_overdue(const struct backup_history *history, const struct backup_policy *policy,
		       int64_t now)
{
	int64_t due = due_at(history, policy);

	return due && now >= MIN(due + GRACE_S, cron_next(policy->schedule, due));
}

json_t *backup_report(const struct backup_history *history, const struct backup_policy *policy,
		      int64_t now)
{
	if (is_empty(history))
		return json_null();
	return json_pack("{so so so sb}", "succeeded_at", json_moment(history->succeeded_at),
			 "failure", json_text(history->failure), "next_at",
			 json_moment(backup_next_at(history, policy)), "overdue",
			 backup_is_overdue(history, policy, now));
}
