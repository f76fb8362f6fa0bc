#include "desired/fetcher.h"

#include "base/text.h"
#include "desired/local_watch.h"
#include "desired/pull_refs.h"
#include "git/remote_errors.h"
#include "ledger/remote_failure.h"
#include "loop/alarm.h"
#include "worker/subprocess.h"

enum {
	/* Asking the forge also renews the token that git uses, so it must happen this often. */
	FORGE_INTERVAL_MAX_S = 5 * 60,
};

/* Those who wait for a round that fetches every branch. */
struct listeners {
	struct listener {
		fetch_done *done;
		void *context;
	} * items;
	size_t count;
};

struct fetcher {
	const struct tracker_context *context;
	struct forge_queue *forge;
	fetch_done *fetched;
	void *fetched_context;
	struct alarm poll, next, retry;
	struct local_watch watch;

	/* A round serves the tickets and the listeners that came before it began. */
	uint64_t requested, serving, served;
	struct listeners waiting, listening;
	bool has_fetched; /* some round has brought the branches */
	bool hurried;	  /* a round is wanted, if only a quick one */

	/* The round that is under way. */
	bool busy;
	bool acted_on; /* it is not only for the listeners */
	struct subprocess *git;
	bool listed; /* the forge has answered, with these */
	struct pulls pulls;
	struct pulls lacking;	   /* those whose heads are still to be fetched */
	struct error head_failure; /* why one of them could not be */
};

uint64_t fetcher_request(struct fetcher *fetcher)
{
	alarm_set(&fetcher->next, 0);
	return ++fetcher->requested;
}

void fetcher_hurry(struct fetcher *fetcher)
{
	fetcher->hurried = true;
	alarm_set(&fetcher->next, 0);
}

bool fetcher_has_served(const struct fetcher *fetcher, uint64_t ticket)
{
	return fetcher->served >= ticket;
}

void fetcher_fetch_all(struct fetcher *fetcher, fetch_done *done, void *context)
{
	*list_add(&fetcher->waiting) = (struct listener){ done, context };
	alarm_set(&fetcher->next, 0);
}

static bool has_forge(const struct config *config)
{
	return config->forge.kind != FORGE_NONE;
}

static int64_t interval_s(const struct config *config)
{
	return has_forge(config) ? MIN(config->interval_s, FORGE_INTERVAL_MAX_S) :
				   config->interval_s;
}

void fetcher_end_round(struct fetcher *fetcher)
{
	if (fetcher->serving > fetcher->served) {
		fetcher->served = fetcher->serving;
		alarm_set(&fetcher->poll, interval_s(fetcher->context->setup->config) * 1000);
	}
	pulls_release(&fetcher->pulls);
	pulls_release(&fetcher->lacking);
	error_release(&fetcher->head_failure);
	fetcher->busy = fetcher->listed = false;
	alarm_set(&fetcher->next, 0);
	loop_wake(fetcher->context->loop);
}

/* Passes on what the round has fetched. `failure` is NULL if git did well. */
static void finish(struct fetcher *fetcher, const struct error *failure)
{
	const struct pulls *listed = fetcher->listed ? &fetcher->pulls : NULL;

	trail_set_fetching(ledger_trail(fetcher->context->ledger), false);
	fetcher->has_fetched = fetcher->has_fetched || !failure;
	list_each (listener, &fetcher->listening)
		listener->done(listed, failure, listener->context);
	free(fetcher->listening.items);
	fetcher->listening = (struct listeners){ 0 };
	if (!fetcher->acted_on) {
		fetcher_end_round(fetcher);
		return;
	}
	loop_set_trouble(fetcher->context->loop, TROUBLE_HEAD,
			 fetcher->head_failure.text ? &fetcher->head_failure : NULL);
	fetcher->fetched(listed, failure, fetcher->fetched_context);
}

static void finish_badly(struct fetcher *fetcher, const struct subprocess_end *end)
{
	scoped(error) err = { 0 };

	if (remote_take_retry(&fetcher->context->setup->remote, end->stderr_text)) {
		alarm_set(&fetcher->retry, REMOTE_RETRY_MS);
		return;
	}
	/* During a rate limit, git is the first to learn that a token has been revoked. */
	if (remote_was_refused(end->stderr_text))
		forge_queue_renew_token(fetcher->forge);
	remote_failure_explain(end, &fetcher->context->setup->remote, &err);
	error_wrap(&err, "cannot fetch %s", fetcher->context->setup->remote.shown_url);
	finish(fetcher, &err);
}

static void run_git(struct fetcher *fetcher, const struct process *command,
		    void (*ended)(const struct subprocess_end *, void *))
{
	const struct tracker_context *parts = fetcher->context;
	bool first = !fetcher->has_fetched && parts->setup->settings.branch &&
		     !trail_tip(ledger_trail(parts->ledger));
	const struct subprocess_options options = {
		.timeout_ms = first ? REMOTE_FIRST_FETCH_MS : REMOTE_FETCH_MS,
		.ended = ended,
		.context = fetcher,
	};
	scoped(error) err = { 0 };

	if (subprocess_start(loop_events(parts->loop), command, &options, &fetcher->git, &err) < 0)
		finish(fetcher, &err);
}

/* Fetches the branches, and the heads of the last `heads` pull requests that lack theirs. */
static void fetch(struct fetcher *fetcher, size_t heads,
		  void (*ended)(const struct subprocess_end *, void *))
{
	const struct tracker_context *parts = fetcher->context;
	/* A round that serves no ticket and no listener is only for a push. */
	bool quick = fetcher->serving == fetcher->served && fetcher->listening.count == 0;
	scoped(strings) optional = { 0 };
	scoped(process) command = { 0 };

	if (fetcher->listening.count > 0)
		strings_add(&optional, "*");
	else if (!has_forge(parts->setup->config))
		strings_add(&optional, PULL_BRANCH_PREFIX "*");
	if (fetcher->listening.count == 0 && !quick)
		strings_add(&optional, trail_branch(ledger_trail(parts->ledger)));
	remote_fetch_command(&parts->setup->remote, parts->setup->settings.branch, &optional, quick,
			     &command);
	for (size_t i = fetcher->lacking.count - heads; i < fetcher->lacking.count; i++)
		pull_refs_add_to_fetch(&fetcher->lacking.items[i], &command);
	trail_set_fetching(ledger_trail(parts->ledger), !quick);
	run_git(fetcher, &command, ended);
}

static void on_one_fetched(const struct subprocess_end *end, void *context)
{
	struct fetcher *fetcher = context;
	struct pull *pull = &fetcher->lacking.items[--fetcher->lacking.count];

	fetcher->git = NULL;
	if (!end->ok) {
		remote_failure_explain(end, &fetcher->context->setup->remote,
				       &fetcher->head_failure);
		error_wrap(&fetcher->head_failure, "cannot fetch pull request %u", pull->number);
	}
	pull_release(pull);
	if (fetcher->lacking.count > 0)
		fetch(fetcher, 1, on_one_fetched);
	else
		finish(fetcher, NULL);
}

static void on_branches_fetched(const struct subprocess_end *end, void *context)
{
	struct fetcher *fetcher = context;

	fetcher->git = NULL;
	if (end->ok)
		fetch(fetcher, 1, on_one_fetched);
	else
		finish_badly(fetcher, end);
}

/* Anyone can open a pull request, so one that fails the fetch must not take the rest with it. */
static void on_all_fetched(const struct subprocess_end *end, void *context)
{
	struct fetcher *fetcher = context;

	fetcher->git = NULL;
	if (end->ok)
		finish(fetcher, NULL);
	else if (fetcher->lacking.count > 0 && !remote_was_refused(end->stderr_text))
		fetch(fetcher, 0, on_branches_fetched);
	else
		finish_badly(fetcher, end);
}

static void start_round(struct fetcher *fetcher);

static void on_default_branch(const struct subprocess_end *end, void *context)
{
	struct fetcher *fetcher = context;
	const struct tracker_context *parts = fetcher->context;
	scoped(error) err = { 0 };

	fetcher->git = NULL;
	if (!end->ok) {
		finish_badly(fetcher, end);
	} else if (remote_parse_head(end->output, &parts->setup->settings.branch, &err) < 0 ||
		   settings_save(parts->setup->data_dir, &parts->setup->settings, &err) < 0) {
		text_set(&parts->setup->settings.branch, NULL);
		finish(fetcher, &err);
	} else {
		start_round(fetcher);
	}
}

static void on_pushed(void *context)
{
	fetcher_hurry(context);
}

static void ask_git(struct fetcher *fetcher)
{
	scoped(process) command = { 0 };

	if (fetcher->context->setup->settings.branch) {
		list_each (pull, &fetcher->pulls)
			if (!repo_has_object(ledger_repo(fetcher->context->ledger), pull->head))
				pull_copy(list_add(&fetcher->lacking), pull);
		fetch(fetcher, fetcher->lacking.count, on_all_fetched);
		return;
	}
	remote_head_command(&fetcher->context->setup->remote, &command);
	run_git(fetcher, &command, on_default_branch);
}

static void on_retry(void *context)
{
	struct fetcher *fetcher = context;

	pulls_release(&fetcher->lacking);
	ask_git(fetcher);
}

/* A forge that fails leaves the previews as they are, and does not hold up the main branch. */
static void on_pulls(const json_t *answer, struct error *failure, void *context)
{
	struct fetcher *fetcher = context;
	scoped(error) err = { 0 };

	if (!failure && fetcher->context->setup->settings.branch) {
		fetcher->listed = pulls_from_json(json_object_get(answer, "pulls"), &fetcher->pulls,
						  &err) == 0;
		failure = fetcher->listed ? NULL : &err;
	}
	if (failure) {
		error_wrap(failure, "cannot list the pull requests");
		pulls_release(&fetcher->pulls);
	} else if (json_get_text(answer, "problem")) {
		error_set(&err, FAULT_TRANSIENT, "%s", json_get_text(answer, "problem"));
		failure = &err;
	}
	loop_set_trouble(fetcher->context->loop, TROUBLE_FORGE, failure);
	ask_git(fetcher);
}

/* `known` names the pull requests with previews: the forge must not leave one out by accident. */
static json_t *listing_arguments(const struct tracker_context *context)
{
	const char *branch = context->setup->settings.branch;
	json_t *known = json_object();

	list_each (entry, ledger_records(context->ledger)) {
		const struct origin *origin =
			&((struct record *)entry->value)->release->terms.origin;

		if (origin->number && !origin->repo)
			json_object_set_new(known, origin->key, json_integer(origin->number));
	}
	return json_pack("{s[o*] so}", "branches", branch ? json_text(branch) : NULL, "known",
			 known);
}

static void start_round(struct fetcher *fetcher)
{
	const struct tracker_context *parts = fetcher->context;

	if (has_forge(parts->setup->config))
		forge_queue_send(fetcher->forge, FORGE_LIST_PULLS, listing_arguments(parts),
				 on_pulls, fetcher);
	else
		ask_git(fetcher);
}

static void on_next(void *context)
{
	struct fetcher *fetcher = context;
	bool owed = fetcher->requested > fetcher->served || fetcher->waiting.count > 0;

	if (fetcher->busy || (!owed && !fetcher->hurried))
		return;
	fetcher->busy = true;
	fetcher->acted_on = fetcher->hurried || fetcher->requested > fetcher->served;
	fetcher->hurried = false;
	fetcher->serving = fetcher->requested;
	fetcher->listening = fetcher->waiting;
	fetcher->waiting = (struct listeners){ 0 };
	local_watch_start(&fetcher->watch, loop_events(fetcher->context->loop),
			  &fetcher->context->setup->remote);
	start_round(fetcher);
}

static void on_poll(void *context)
{
	fetcher_request(context);
}

struct fetcher *fetcher_new(const struct tracker_context *context, struct forge_queue *forge,
			    fetch_done *fetched, void *fetched_context)
{
	struct fetcher *fetcher = xalloc(sizeof(*fetcher));

	*fetcher = (struct fetcher){ context, forge, fetched, fetched_context,
				     .watch = { on_pushed, fetcher } };
	alarm_init(&fetcher->poll, loop_events(context->loop), on_poll, fetcher);
	alarm_init(&fetcher->next, loop_events(context->loop), on_next, fetcher);
	alarm_init(&fetcher->retry, loop_events(context->loop), on_retry, fetcher);
	fetcher_request(fetcher);
	return fetcher;
}

void fetcher_free(struct fetcher *fetcher)
{
	subprocess_free(fetcher->git);
	free(fetcher->listening.items);
	free(fetcher->waiting.items);
	local_watch_release(&fetcher->watch);
	alarm_release(&fetcher->poll);
	alarm_release(&fetcher->next);
	alarm_release(&fetcher->retry);
	pulls_release(&fetcher->pulls);
	pulls_release(&fetcher->lacking);
	error_release(&fetcher->head_failure);
	free(fetcher);
}
