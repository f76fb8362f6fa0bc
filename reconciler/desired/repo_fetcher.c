#include "desired/repo_fetcher.h"

#include <assert.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/log.h"
#include "base/text.h"
#include "git/mirrors.h"
#include "ledger/remote_failure.h"
#include "worker/subprocess.h"

enum {
	/* For this long, `paddock sync` waits for a fetch. */
	PATIENCE_MS = 10 * 1000,
	CHANGES_PER_PACK = 32,
	PACK_TIMEOUT_MS = 30 * 60 * 1000,
};

void repo_fetcher_ask(struct repo_fetcher *fetcher, enum fetch_need need)
{
	fetcher->need = MAX(fetcher->need, need);
	fetcher->events.due(fetcher->events.context);
}

static void on_packed(const struct subprocess_end *end, void *context)
{
	struct repo_fetcher *fetcher = context;

	fetcher->packing = NULL;
	if (!end->ok)
		log_warning("cannot pack the mirror of repo '%s': git %s", fetcher->name, end->how);
}

static void pack_now_and_then(struct repo_fetcher *fetcher)
{
	const struct subprocess_options options = { .timeout_ms = PACK_TIMEOUT_MS,
						    .ended = on_packed,
						    .context = fetcher };
	scoped(process) command = { 0 };
	scoped(error) err = { 0 };

	if (++fetcher->changes % CHANGES_PER_PACK != 0 || fetcher->packing)
		return;
	remote_pack_command(fetcher->remote, &command);
	if (subprocess_start(loop_events(fetcher->context->loop), &command, &options,
			     &fetcher->packing, &err) < 0)
		log_error(&err);
}

/* Takes the error over, and logs it if it is new. One without text ends the failure. */
static void set_failure(struct repo_fetcher *fetcher, struct error *err)
{
	if (err->text)
		error_wrap(err, "cannot fetch repo '%s' from %s", fetcher->name,
			   fetcher->remote->shown_url);
	if (text_equal(err->text, fetcher->failure.text))
		return;
	if (err->text)
		log_warning("%s", err->text);
	error_release(&fetcher->failure);
	fetcher->failure = *err;
	*err = (struct error){ 0 };
	loop_wake(fetcher->context->loop);
}

static void finish(struct repo_fetcher *fetcher, bool moved, struct error *failure)
{
	if (!failure->text)
		fetcher->fetched_at = clock_now();
	set_failure(fetcher, failure);
	fetcher->started_ms = 0;
	fetcher->slow = false;
	fetcher->served = fetcher->serving;
	alarm_clear(&fetcher->patience);
	alarm_set(&fetcher->poll, fetcher->context->setup->config->interval_s * 1000);
	if (moved)
		pack_now_and_then(fetcher);
	fetcher->events.progressed(moved, fetcher->events.context);
}

static void on_fetched(const struct subprocess_end *end, void *context)
{
	struct repo_fetcher *fetcher = context;
	scoped(error) err = { 0 };

	fetcher->git = NULL;
	if (end->killed)
		fetcher->prepared = false;
	if (!end->ok)
		remote_failure_explain(end, fetcher->remote, &err);
	/* Git lists the refs only after it has moved them all. */
	finish(fetcher, end->killed || remote_fetch_moved_refs(end->stderr_text), &err);
}

static void on_patience_ended(void *context)
{
	struct repo_fetcher *fetcher = context;
	scoped(error) err = { 0 };

	fetcher->slow = true;
	if (!fetcher->failure.text) {
		error_set(&err, FAULT_TRANSIENT, "git is still at work after %d s",
			  PATIENCE_MS / 1000);
		set_failure(fetcher, &err);
	}
	fetcher->events.progressed(false, fetcher->events.context);
}

static int run_git(struct repo_fetcher *fetcher, struct error *err)
{
	const struct subprocess_options options = {
		.timeout_ms = fetcher->fetched_at || mirror_has_branches(fetcher->remote->mirror) ?
				      REMOTE_FETCH_MS :
				      REMOTE_FIRST_FETCH_MS,
		.ended = on_fetched,
		.context = fetcher,
	};
	scoped(process) command = { 0 };

	/* An operator may delete a damaged mirror. */
	if ((!fetcher->prepared || !file_exists(fetcher->remote->mirror)) &&
	    mirror_prepare(fetcher->remote->mirror, err) < 0)
		return -1;
	fetcher->prepared = true;
	remote_fetch_all_command(fetcher->remote, &command);
	return subprocess_start(loop_events(fetcher->context->loop), &command, &options,
				&fetcher->git, err);
}

void repo_fetcher_start(struct repo_fetcher *fetcher, uint64_t ticket)
{
	scoped(error) err = { 0 };

	assert(!fetcher->started_ms);
	fetcher->need = NEED_NONE;
	fetcher->serving = ticket;
	fetcher->started_ms = clock_monotonic_ms();
	alarm_clear(&fetcher->poll);
	alarm_set(&fetcher->patience, PATIENCE_MS);
	local_watch_start(&fetcher->watch, loop_events(fetcher->context->loop), fetcher->remote);
	if (run_git(fetcher, &err) < 0)
		finish(fetcher, false, &err);
}

static void on_poll(void *context)
{
	repo_fetcher_ask(context, NEED_ROUTINE);
}

static void on_pushed(void *context)
{
	repo_fetcher_ask(context, NEED_URGENT);
}

struct repo_fetcher *repo_fetcher_new(const struct tracker_context *context,
				      const struct entry *repo,
				      const struct repo_fetcher_events *events)
{
	struct repo_fetcher *fetcher = xalloc(sizeof(*fetcher));

	*fetcher = (struct repo_fetcher){ repo->key,	     repo->value,
					  NEED_ROUTINE,	     .context = context,
					  .events = *events, .watch = { on_pushed, fetcher } };
	alarm_init(&fetcher->poll, loop_events(context->loop), on_poll, fetcher);
	alarm_init(&fetcher->patience, loop_events(context->loop), on_patience_ended, fetcher);
	return fetcher;
}

void repo_fetcher_free(struct repo_fetcher *fetcher)
{
	subprocess_free(fetcher->git);
	subprocess_free(fetcher->packing);
	local_watch_release(&fetcher->watch);
	alarm_release(&fetcher->poll);
	alarm_release(&fetcher->patience);
	error_release(&fetcher->failure);
	free(fetcher);
}
