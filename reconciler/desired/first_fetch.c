#include "desired/first_fetch.h"

#include "base/text.h"
#include "desired/holds.h"

enum { PATIENCE_MS = 5000 };

struct first_fetch {
	const struct combiner *combiner;
	bool awaited;
	bool decided; /* each request has had a decision, so the names of its stacks are known */
	struct alarm patience;
	struct reading_job *job;
	struct reading *fallback;
	struct {
		struct reply *items;
		size_t count;
	} waiters;
};

bool first_fetch_is_awaited(const struct first_fetch *first_fetch)
{
	return first_fetch->awaited;
}

bool first_fetch_is_reading(const struct first_fetch *first_fetch)
{
	return first_fetch->job;
}

const struct desired *first_fetch_fallback(const struct first_fetch *first_fetch)
{
	return first_fetch->fallback ? first_fetch->fallback->declared : NULL;
}

/* If the commit cannot be read, the records alone say what each stack is allowed. */
static void on_read(struct reading *reading, bool follows UNUSED, struct error *failure UNUSED,
		    void *context)
{
	struct first_fetch *first_fetch = context;

	first_fetch->job = NULL;
	first_fetch->fallback = reading_ref(reading);
	first_fetch->awaited = false;
	loop_wake(first_fetch->combiner->context->loop);
}

/* Under `trust`, the commit that was fetched last may have been refused. */
static int find_last_commit(const struct tracker_context *context, char **commit, struct error *err)
{
	const char *branch = context->setup->settings.branch;
	owned(char) ref = branch ? text_format(REMOTE_REFS "%s", branch) : NULL;

	if (context->signatures)
		return holds_find_ancestor(context, NULL, commit, err);
	return ref ? repo_get_ref(ledger_repo(context->ledger), ref, commit, err) : 0;
}

void first_fetch_give_up(struct first_fetch *first_fetch)
{
	const struct tracker_context *context = first_fetch->combiner->context;
	scoped(error) err = { 0 };
	owned(char) commit = NULL;

	if (!first_fetch->awaited || first_fetch->job || first_fetch->combiner->main)
		return;
	if (find_last_commit(context, &commit, &err) == 0 && commit)
		first_fetch->job = reading_start(
			context, &(struct reading_order){ READER_MAIN, commit, .done = on_read,
							  .context = first_fetch });
	else
		on_read(NULL, false, &err, first_fetch);
}

static void on_patience_ended(void *context)
{
	first_fetch_give_up(context);
}

bool first_fetch_has_ended(const struct first_fetch *first_fetch)
{
	const struct combiner *combiner = first_fetch->combiner;

	if (combiner->main)
		return first_fetch->decided;
	return !first_fetch->awaited && loop_trouble(combiner->context->loop, TROUBLE_FETCH);
}

void first_fetch_wait(struct first_fetch *first_fetch, struct reply reply)
{
	*list_add(&first_fetch->waiters) = reply;
}

void first_fetch_pass(struct first_fetch *first_fetch)
{
	const struct combiner *combiner = first_fetch->combiner;

	if (combiner->main && !first_fetch->decided) {
		first_fetch->awaited = false;
		reading_job_free(take(first_fetch->job));
		reading_free(take(first_fetch->fallback));
		first_fetch->decided = !combiner->behind &&
				       decisions_are_current(combiner->decisions);
	}
	if (!first_fetch_has_ended(first_fetch))
		return;
	list_each (waiter, &first_fetch->waiters)
		reply_result(waiter, json_object());
	free(take(first_fetch->waiters.items));
	first_fetch->waiters.count = 0;
}

struct first_fetch *first_fetch_new(const struct combiner *combiner)
{
	struct first_fetch *first_fetch = xalloc(sizeof(*first_fetch));

	*first_fetch = (struct first_fetch){ combiner, .awaited = true };
	alarm_init(&first_fetch->patience, loop_events(combiner->context->loop), on_patience_ended,
		   first_fetch);
	alarm_set(&first_fetch->patience, PATIENCE_MS);
	return first_fetch;
}

void first_fetch_free(struct first_fetch *first_fetch)
{
	list_each (waiter, &first_fetch->waiters)
		reply_stopping(waiter);
	free(first_fetch->waiters.items);
	alarm_release(&first_fetch->patience);
	reading_job_free(first_fetch->job);
	reading_free(first_fetch->fallback);
	free(first_fetch);
}
