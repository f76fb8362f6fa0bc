#include "desired/first_fetch.h"

#include "base/text.h"
#include "desired/state.h"
#include "source/source.h"

enum { PATIENCE_MS = 5000 };

/* A mirror that cannot be read leaves the records as the only word on what is allowed. */
static void read_mirror(struct tracker *tracker)
{
	owned(char) ref = text_format(REMOTE_REFS "%s", tracker->setup->settings.branch);
	struct source_query query = { .directory = tracker->setup->config->path,
				      .limits = &tracker->setup->config->limits,
				      .cache = tracker->cache };
	scoped(error) ignored = { 0 };
	owned(char) commit = NULL;

	if (repo_resolve(ledger_repo(tracker->ledger), ref, &commit, &ignored) < 0)
		return;
	query.commit = commit;
	source_read_commit(ledger_repo(tracker->ledger), &query, &tracker->first_fetch.before,
			   &ignored);
}

static void give_up(void *context)
{
	struct tracker *tracker = context;

	if (!tracker->first_fetch.awaited)
		return;
	tracker->first_fetch.awaited = false;
	if (tracker->setup->settings.branch)
		read_mirror(tracker);
	loop_wake(tracker->loop);
}

void first_fetch_begin(struct tracker *tracker)
{
	tracker->first_fetch.awaited = true;
	alarm_init(&tracker->first_fetch.patience, loop_events(tracker->loop), give_up, tracker);
	alarm_set(&tracker->first_fetch.patience, PATIENCE_MS);
}

bool first_fetch_has_ended(const struct tracker *tracker)
{
	return tracker->desired || loop_trouble(tracker->loop, TROUBLE_FETCH);
}

void first_fetch_wait(struct tracker *tracker, struct reply reply)
{
	*list_add(&tracker->first_fetch.waiters) = reply;
}

static void answer_waiters(struct first_fetch *first_fetch)
{
	list_each (waiter, &first_fetch->waiters)
		reply_result(waiter, json_object());
	free(take(first_fetch->waiters.items));
	first_fetch->waiters.count = 0;
}

void first_fetch_pass(struct tracker *tracker)
{
	if (!first_fetch_has_ended(tracker))
		return;
	if (tracker->desired) {
		tracker->first_fetch.awaited = false;
		desired_free(take(tracker->first_fetch.before));
	} else {
		give_up(tracker);
	}
	answer_waiters(&tracker->first_fetch);
}

void first_fetch_release(struct first_fetch *first_fetch)
{
	list_each (waiter, &first_fetch->waiters)
		reply_stopping(waiter);
	free(first_fetch->waiters.items);
	alarm_release(&first_fetch->patience);
	desired_free(take(first_fetch->before));
}
