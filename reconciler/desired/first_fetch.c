#include "desired/first_fetch.h"

#include "base/text.h"
#include "daemon/daemon.h"
#include "source/source.h"

enum { PATIENCE_MS = 5000 };

/* A mirror that cannot be read leaves the records as the only word on what is allowed. */
static void read_mirror(struct daemon *daemon)
{
	owned(char) ref = text_format(REMOTE_REFS "%s", daemon->setup->settings.branch);
	struct source_query query = { .directory = daemon->setup->config->path,
				      .limits = &daemon->setup->config->limits,
				      .cache = daemon->cache };
	scoped(error) ignored = { 0 };
	owned(char) commit = NULL;

	if (repo_resolve(ledger_repo(daemon->ledger), ref, &commit, &ignored) < 0)
		return;
	query.commit = commit;
	source_read_commit(ledger_repo(daemon->ledger), &query, &daemon->first_fetch.before,
			   &ignored);
}

static void give_up(void *context)
{
	struct daemon *daemon = context;

	if (!daemon->first_fetch.awaited)
		return;
	daemon->first_fetch.awaited = false;
	if (daemon->setup->settings.branch)
		read_mirror(daemon);
	loop_wake(daemon->loop);
}

void first_fetch_begin(struct daemon *daemon)
{
	daemon->first_fetch.awaited = true;
	alarm_init(&daemon->first_fetch.patience, loop_events(daemon->loop), give_up, daemon);
	alarm_set(&daemon->first_fetch.patience, PATIENCE_MS);
}

bool first_fetch_has_ended(const struct daemon *daemon)
{
	return daemon->desired || loop_trouble(daemon->loop, TROUBLE_FETCH);
}

void first_fetch_wait(struct daemon *daemon, struct reply reply)
{
	*list_add(&daemon->first_fetch.waiters) = reply;
}

static void answer_waiters(struct first_fetch *first_fetch)
{
	list_each (waiter, &first_fetch->waiters)
		reply_result(waiter, json_object());
	free(take(first_fetch->waiters.items));
	first_fetch->waiters.count = 0;
}

void first_fetch_pass(struct daemon *daemon)
{
	if (!first_fetch_has_ended(daemon))
		return;
	if (daemon->desired) {
		daemon->first_fetch.awaited = false;
		desired_free(take(daemon->first_fetch.before));
	} else {
		give_up(daemon);
	}
	answer_waiters(&daemon->first_fetch);
}

void first_fetch_release(struct first_fetch *first_fetch)
{
	list_each (waiter, &first_fetch->waiters)
		reply_stopping(waiter);
	free(first_fetch->waiters.items);
	alarm_release(&first_fetch->patience);
	desired_free(take(first_fetch->before));
}
