#include "backups/backups.h"

#include "backups/marks.h"
#include "base/clock.h"
#include "loop/alarm.h"
#include "scheduler/preconditions.h"

/* Alarms ignore the date, so a long wait is cut up in case the clock is set meanwhile. */
enum { WAIT_MAX_S = 60 };

struct backups {
	struct backup_parts parts;
	struct {
		struct backup_job **items; /* the first is under way */
		size_t count;
	} jobs;
	struct alarm due;
};

/* The scheduled backup that comes first. */
struct next_backup {
	int64_t at;	   /* 0 if there is none */
	const char *stack; /* NULL for the host's own files */
};

void backups_add(struct backups *backups, const struct backup_request *request)
{
	*list_add(&backups->jobs) = backup_job_new(&backups->parts, request);
	loop_wake(backups->parts.loop);
}

static struct next_backup find_next(const struct backup_parts *parts)
{
	scoped(backup_history) of_host = { 0 };

	marks_get_host_history(parts->ledger, &of_host);

	struct next_backup next = { backup_next_at(&of_host,
						   &parts->setup->config->backup.policy) };

	list_each (entry, ledger_records(parts->ledger)) {
		const struct record *record = entry->value;
		int64_t at = backup_next_at(&record->backups, &record->release->spec->backup);
		scoped(error) ignored = { 0 };

		if (at && (!next.at || at < next.at) && record_can_be_backed_up(record) &&
		    require_running_record(parts->ledger, entry->key, &record, &ignored) == 0)
			next = (struct next_backup){ at, entry->key };
	}
	return next;
}

static void follow_schedules(struct backups *backups)
{
	struct next_backup next = find_next(&backups->parts);
	int64_t wait_s = next.at - clock_now();

	if (next.at && wait_s > 0)
		alarm_set(&backups->due, MIN(wait_s, WAIT_MAX_S) * 1000);
	else if (next.at)
		backups_add(backups, &(struct backup_request){ .stack = next.stack,
							       .actor = ACTOR_PADDOCK,
							       .why = "on schedule" });
}

void backups_pass(struct backups *backups)
{
	while (backups->jobs.count > 0 && backup_job_advance(backups->jobs.items[0])) {
		backup_job_free(backups->jobs.items[0]);
		for (size_t i = 1; i < backups->jobs.count; i++)
			backups->jobs.items[i - 1] = backups->jobs.items[i];
		backups->jobs.count--;
	}
	if (backups->jobs.count == 0 && backups->parts.setup->config->backup.repository)
		follow_schedules(backups);
}

static void on_due(void *context)
{
	loop_wake(context);
}

struct backups *backups_new(const struct backup_parts *parts)
{
	struct backups *backups = xalloc(sizeof(*backups));
	scoped(backup_history) of_host = { 0 };

	backups->parts = *parts;
	alarm_init(&backups->due, loop_events(parts->loop), on_due, parts->loop);
	marks_get_host_history(parts->ledger, &of_host);
	backup_history_follow(&of_host, &parts->setup->config->backup.policy, clock_now());
	marks_set_host_history(parts->ledger, &of_host);
	return backups;
}

void backups_free(struct backups *backups)
{
	list_each (job, &backups->jobs)
		backup_job_free(*job);
	free(backups->jobs.items);
	alarm_release(&backups->due);
	free(backups);
}
