#include "desired/repo_fetcher.h"

#include <assert.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/log.h"
#include "base/text.h"
#include "desired/pull_refs.h"
#include "git/mirrors.h"
#include "git/remote_errors.h"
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

void repo_fetcher_follow(struct repo_fetcher *fetcher, const struct desired *main)
{
	if (!repo_pulls_follow(&fetcher->pulls, main))
		return;
	if (fetcher->pulls.due)
		repo_fetcher_ask(fetcher, NEED_ROUTINE);
	else
		fetcher->events.listed(fetcher->name, &(struct pulls){ 0 },
				       fetcher->events.context);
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

static void finish(struct repo_fetcher *fetcher, struct error *failure)
{
	int64_t interval_s = fetcher->context->setup->config->interval_s;

	if (!failure->text)
		fetcher->fetched_at = clock_now();
	if (!failure->text && fetcher->pulls.listing) {
		repo_forge_set_trouble(fetcher->forge, TROUBLE_HEAD,
				       fetcher->head_failure.text ? &fetcher->head_failure : NULL);
		fetcher->events.listed(fetcher->name, &fetcher->pulls.open,
				       fetcher->events.context);
	}
	if (fetcher->pulls.due)
		loop_wake(fetcher->context->loop);
	repo_pulls_end(&fetcher->pulls);
	error_release(&fetcher->head_failure);
	set_failure(fetcher, failure);
	fetcher->started_ms = 0;
	fetcher->slow = false;
	fetcher->served = fetcher->serving;
	alarm_clear(&fetcher->patience);
	alarm_set(&fetcher->poll, repo_forge_limit_interval(fetcher->forge, interval_s * 1000));
	fetcher->events.progressed(fetcher->events.context);
}

static void on_patience_ended(void *context)
{
	struct repo_fetcher *fetcher = context;
	scoped(error) err = { 0 };

	fetcher->slow = true;
	if (!fetcher->failure.text) {
		error_set(&err, FAULT_TRANSIENT, "%s is still at work after %d s",
			  fetcher->git ? "git" : "the forge", PATIENCE_MS / 1000);
		set_failure(fetcher, &err);
	}
	loop_wake(fetcher->context->loop);
	fetcher->events.progressed(fetcher->events.context);
}

/* Fetches the branches and the tags, and the last `heads` of the heads that the mirror lacks. */
static void run_git(struct repo_fetcher *fetcher, size_t heads,
		    void (*ended)(const struct subprocess_end *, void *))
{
	const struct pulls *lacking = &fetcher->pulls.lacking;
	const struct subprocess_options options = {
		.timeout_ms = fetcher->fetched_at || mirror_has_branches(fetcher->remote->mirror) ?
				      REMOTE_FETCH_MS :
				      REMOTE_FIRST_FETCH_MS,
		.ended = ended,
		.context = fetcher,
	};
	scoped(process) command = { 0 };
	scoped(error) err = { 0 };

	/* An operator may delete a damaged mirror. */
	if ((!fetcher->prepared || !file_exists(fetcher->remote->mirror)) &&
	    mirror_prepare(fetcher->remote->mirror, &err) < 0) {
		finish(fetcher, &err);
		return;
	}
	fetcher->prepared = true;
	fetcher->heads = heads;
	remote_fetch_all_command(fetcher->remote, &command);
	for (size_t i = lacking->count - heads; i < lacking->count; i++)
		pull_refs_add_to_fetch(&lacking->items[i], &command);
	if (subprocess_start(loop_events(fetcher->context->loop), &command, &options, &fetcher->git,
			     &err) < 0)
		finish(fetcher, &err);
}

static void note_end_of_git(struct repo_fetcher *fetcher, const struct subprocess_end *end)
{
	fetcher->git = NULL;
	if (end->killed)
		fetcher->prepared = false;
	/* Git lists the refs only after it has moved them all. */
	if (end->killed || pull_refs_others_moved(end->stderr_text)) {
		pack_now_and_then(fetcher);
		fetcher->events.moved(fetcher->events.context);
	}
}

/* Anyone can open a pull request, so one that fails the fetch must not take the rest with it. */
static void on_heads_fetched(const struct subprocess_end *end, void *context)
{
	struct repo_fetcher *fetcher = context;
	struct pulls *lacking = &fetcher->pulls.lacking;

	note_end_of_git(fetcher, end);
	if (!end->ok && fetcher->heads == 1) {
		remote_failure_explain(end, fetcher->remote, &fetcher->head_failure);
		error_wrap(&fetcher->head_failure, "cannot fetch pull request %u",
			   lacking->items[lacking->count - 1].number);
	}
	if (end->ok || fetcher->heads == 1)
		for (size_t i = 0; i < fetcher->heads; i++)
			pull_release(&lacking->items[--lacking->count]);
	if (lacking->count > 0)
		run_git(fetcher, 1, on_heads_fetched);
	else
		finish(fetcher, &(struct error){ 0 });
}

static void sign_in(struct repo_fetcher *fetcher);

static void handle_failure(struct repo_fetcher *fetcher, const struct subprocess_end *end)
{
	scoped(error) err = { 0 };

	if (remote_take_retry(fetcher->remote, end->stderr_text)) {
		alarm_set(&fetcher->retry, REMOTE_RETRY_MS);
		return;
	}
	/* Git is the first to learn that a token has been revoked or replaced. */
	if (remote_was_refused(end->stderr_text) || !fetcher->remote->password)
		repo_forge_drop_token(fetcher->forge);
	if (!fetcher->asked_forge && repo_forge_token_is_due(fetcher->forge)) {
		sign_in(fetcher);
		return;
	}
	remote_failure_explain(end, fetcher->remote, &err);
	if (fetcher->sign_in_failure.text)
		error_hint(&err, "the forge gave no token for it: %s",
			   fetcher->sign_in_failure.text);
	finish(fetcher, &err);
}

static void on_branches_fetched(const struct subprocess_end *end, void *context)
{
	struct repo_fetcher *fetcher = context;

	note_end_of_git(fetcher, end);
	if (!end->ok) {
		handle_failure(fetcher, end);
		return;
	}
	repo_pulls_read_mirror(&fetcher->pulls);
	if (fetcher->pulls.lacking.count > 0)
		run_git(fetcher, fetcher->pulls.lacking.count, on_heads_fetched);
	else
		finish(fetcher, &(struct error){ 0 });
}

static void fetch_branches(void *context)
{
	run_git(context, 0, on_branches_fetched);
}

/* A public repository needs no token, so a failure counts only if git fails too. */
static void on_signed_in(const json_t *result UNUSED, struct error *failure, void *context)
{
	struct repo_fetcher *fetcher = context;

	if (failure)
		error_set(&fetcher->sign_in_failure, failure->kind, "%s", failure->text);
	fetch_branches(fetcher);
}

static void sign_in(struct repo_fetcher *fetcher)
{
	fetcher->asked_forge = true;
	repo_forge_ask(fetcher->forge, FORGE_SIGN_IN, json_object(), on_signed_in, fetcher);
}

static void on_listed(const json_t *answer, struct error *failure, void *context)
{
	struct repo_fetcher *fetcher = context;

	repo_pulls_take_answer(&fetcher->pulls, answer, failure);
	fetch_branches(fetcher);
}

void repo_fetcher_start(struct repo_fetcher *fetcher, uint64_t ticket)
{
	json_t *listing = repo_pulls_begin(&fetcher->pulls);

	assert(!fetcher->started_ms);
	fetcher->need = NEED_NONE;
	fetcher->serving = ticket;
	fetcher->started_ms = clock_monotonic_ms();
	fetcher->asked_forge = listing != NULL;
	error_release(&fetcher->sign_in_failure);
	alarm_clear(&fetcher->poll);
	alarm_set(&fetcher->patience, PATIENCE_MS);
	local_watch_start(&fetcher->watch, loop_events(fetcher->context->loop), fetcher->remote);
	if (listing)
		repo_forge_ask(fetcher->forge, FORGE_LIST_PULLS, listing, on_listed, fetcher);
	else if (repo_forge_token_is_due(fetcher->forge))
		sign_in(fetcher);
	else
		fetch_branches(fetcher);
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
				      const struct repo_config *repo,
				      const struct repo_fetcher_events *events)
{
	struct repo_fetcher *fetcher = xalloc(sizeof(*fetcher));
	struct repo_forge *forge = repo_forge_new(context, repo);

	*fetcher = (struct repo_fetcher){
		.name = repo->name,
		.remote = forge->remote,
		.need = NEED_ROUTINE,
		.forge = forge,
		.pulls = { context, forge },
		.context = context,
		.events = *events,
		.watch = { on_pushed, fetcher },
	};
	alarm_init(&fetcher->retry, loop_events(context->loop), fetch_branches, fetcher);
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
	alarm_release(&fetcher->retry);
	repo_pulls_release(&fetcher->pulls);
	repo_forge_free(fetcher->forge);
	error_release(&fetcher->sign_in_failure);
	error_release(&fetcher->head_failure);
	error_release(&fetcher->failure);
	free(fetcher);
}
