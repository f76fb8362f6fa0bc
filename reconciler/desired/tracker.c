/*
 * What happens after each fetch: a reader reads the main branch's new commit, the holds are placed,
 * and the combiner gets the reading and the open pull requests. A failure leaves the last reading
 * in place, and shows as TROUBLE_FETCH. So does a head that `trust` refuses.
 *
 * When one of the host's `repos` has moved, the same commit is read again.
 */
#include "desired/tracker.h"

#include <strings.h>

#include "base/text.h"
#include "desired/first_fetch.h"
#include "desired/holds.h"
#include "desired/lookups.h"
#include "desired/pull_refs.h"
#include "desired/rejections.h"
#include "desired/repos.h"
#include "desired/requests.h"
#include "desired/signatures.h"
#include "desired/submissions.h"
#include "desired/unmerged.h"
#include "source/locate.h"

struct tracker {
	struct tracker_context context;
	struct combiner *combiner;
	struct fetcher *fetcher;
	struct repos *repos;
	struct first_fetch *first_fetch;
	struct unmerged_search *branches; /* finds the open preview/ branches */
	struct lookups *lookups;
	struct requests *requests;
	struct submissions *submissions;

	/* Of the round that is under way. */
	const struct pulls *listed;
	char *commit, *ancestor;
	struct signature_job *checking;
	struct reading_job *job;
	struct error refusal; /* why `commit` is not the branch's head */

	bool outdated;	  /* a repo or a verdict has changed since the last reading began */
	bool needs_retry; /* a reading has failed, so the next round makes one in any case */
	struct reading_job *rereading; /* between rounds, of the same commit */

	/* The last round's failure is shown first, and otherwise the last search's. */
	struct error round_failure, search_failure;
};

static void copy_error(struct error *copy, const struct error *failure)
{
	error_release(copy);
	if (failure && failure->text)
		*copy = (struct error){ failure->kind, text_copy(failure->text),
					text_copy(failure->place), text_copy(failure->hint) };
}

static void show_trouble(struct tracker *tracker)
{
	scoped(error) shown = { 0 };

	copy_error(&shown, tracker->round_failure.text ? &tracker->round_failure :
							 &tracker->search_failure);
	loop_set_trouble(tracker->context.loop, TROUBLE_FETCH, shown.text ? &shown : NULL);
	loop_wake(tracker->context.loop);
}

/*
 * A new commit may name a tag or a submodule's commit that was pushed just before it. What `known`
 * (or NULL) lacked too is left to the polls, since a fetch may itself lead to another reading.
 */
static void fetch_missing_sources(struct tracker *tracker, const struct desired *declared,
				  const struct desired *known)
{
	scoped(strings) repos = { 0 };

	list_each (entry, &declared->releases) {
		const struct release *release = entry->value;
		const struct release *before = known ? map_get(&known->releases, entry->key) : NULL;

		if (release->sources.obstacle &&
		    !(before && release_sources_equal(&before->sources, &release->sources)))
			sources_list_repos(release->spec, &release->sources, &repos);
	}
	list_each (repo, &repos)
		repos_hurry(tracker->repos, *repo);
}

static void set_main(struct tracker *tracker, struct reading *main)
{
	if (main != tracker->combiner->main)
		repos_follow(tracker->repos, main->declared);
	combiner_set_main(tracker->combiner, main);
}

static void on_read_again(struct reading *reading, bool follows UNUSED, struct error *failure,
			  void *context)
{
	struct tracker *tracker = context;

	tracker->rereading = NULL;
	if (failure) {
		error_wrap(failure, "cannot read commit %.7s", tracker_main(tracker)->revision);
		copy_error(&tracker->round_failure, failure);
		show_trouble(tracker);
		tracker->needs_retry = true;
		return;
	}
	fetch_missing_sources(tracker, reading->declared, tracker_main(tracker));
	set_main(tracker, reading);
}

static void read_again_if_outdated(struct tracker *tracker)
{
	struct reading *last = tracker->combiner->main;

	if (!tracker->outdated || !last || tracker->checking || tracker->job || tracker->rereading)
		return;
	tracker->outdated = false;
	tracker->rereading = reading_start(&tracker->context,
					   &(struct reading_order){
						   READER_MAIN, last->declared->revision, last,
						   .done = on_read_again, .context = tracker });
}

static void on_repo_moved(void *context)
{
	struct tracker *tracker = context;

	tracker->context.repo_changes++;
	tracker->outdated = true;
	read_again_if_outdated(tracker);
}

static void on_repo_listed(const char *repo, const struct pulls *open, void *context)
{
	struct combiner *combiner = ((struct tracker *)context)->combiner;

	if (reviews_set_open_in(combiner->reviews, repo, open) && combiner->main)
		combiner_update(combiner);
}

static void end_round(struct tracker *tracker, const struct error *failure)
{
	copy_error(&tracker->round_failure, failure);
	show_trouble(tracker);
	first_fetch_give_up(tracker->first_fetch);
	tracker->listed = NULL;
	fetcher_end_round(tracker->fetcher);
}

static void on_branches_found(const struct pulls *open, struct error *failure, void *context)
{
	struct tracker *tracker = context;

	if (failure) {
		error_wrap(failure, "cannot list the " PULL_BRANCH_PREFIX " branches");
		reviews_forget_due_heads(tracker->combiner->reviews);
	} else {
		reviews_set_open(tracker->combiner->reviews, open);
	}
	reviews_set_paused(tracker->combiner->reviews, false);
	combiner_update(tracker->combiner);
	copy_error(&tracker->search_failure, failure);
	show_trouble(tracker);
}

/* The round does not wait for the search, so that no branch can hold up the main one. */
static int find_open_branches(struct tracker *tracker, struct error *err)
{
	struct repo *repo = ledger_repo(tracker->context.ledger);
	scoped(pulls) branches = { 0 };
	scoped(error) unlisted = { 0 };

	if (pull_refs_list_branches(repo, &branches, &unlisted) < 0)
		on_branches_found(NULL, &unlisted, tracker);
	else
		unmerged_search_start(tracker->branches, tracker->commit, &branches);
	/* The host may have had a forge before. */
	return pull_refs_prune(repo, &(struct pulls){ 0 }, err);
}

/* `main` is the reading of the commit that this round brought, which may be the last one again. */
static void adopt(struct tracker *tracker, struct reading *main)
{
	bool has_forge = tracker->context.setup->config->forge.kind != FORGE_NONE;
	scoped(error) err = { 0 };

	if (tracker->listed)
		reviews_set_open(tracker->combiner->reviews, tracker->listed);
	/*
	 * Until the search has ended, the heads are those of an earlier fetch. If this commit has
	 * merged one, its review would remove the previews of a branch that has moved on.
	 */
	reviews_set_paused(tracker->combiner->reviews, !has_forge);
	decisions_retry(tracker->combiner->decisions);
	set_main(tracker, main);
	if (!has_forge)
		find_open_branches(tracker, &err);
	else if (tracker->listed)
		pull_refs_prune(ledger_repo(tracker->context.ledger), tracker->listed, &err);
	end_round(tracker, tracker->refusal.text ? &tracker->refusal : &err);
}

static void on_read(struct reading *reading, bool follows, struct error *failure, void *context)
{
	struct tracker *tracker = context;

	tracker->job = NULL;
	if (failure) {
		error_wrap(failure, "cannot read commit %.7s", tracker->commit);
		tracker->needs_retry = true;
		/* It was also to take in the changes of the repos, which need not wait for it. */
		tracker->outdated = tracker->context.setup->repos.count > 0;
		end_round(tracker, failure);
		return;
	}
	if (!text_equal(tracker->commit, tracker->ancestor))
		fetch_missing_sources(tracker, reading->declared, NULL);
	holds_place(&tracker->context, reading->declared, tracker->ancestor, follows);
	rejections_record(tracker->context.ledger, reading->declared);
	adopt(tracker, reading);
}

/* Without `head`, it stays on the commit that it has followed so far. */
static int read_commit(struct tracker *tracker, const char *head, struct error *err)
{
	struct reading *last = tracker->combiner->main;

	free(take(tracker->ancestor));
	if (holds_find_ancestor(&tracker->context, tracker_main(tracker), &tracker->ancestor, err) <
	    0)
		return error_wrap(err, "cannot read the commit that was followed last");
	text_set(&tracker->commit, head ? head : tracker->ancestor);
	if (!tracker->commit) {
		end_round(tracker, &tracker->refusal);
	} else if (last && !tracker->needs_retry &&
		   text_equal(last->declared->revision, tracker->commit)) {
		adopt(tracker, last);
	} else {
		reading_job_free(take(tracker->rereading));
		tracker->outdated = tracker->needs_retry = false;
		tracker->job = reading_start(&tracker->context,
					     &(struct reading_order){ READER_MAIN, tracker->commit,
								      last, tracker->ancestor,
								      on_read, tracker });
	}
	return 0;
}

static void on_head_checked(const struct pairs *verdicts, void *context)
{
	struct tracker *tracker = context;
	const char *head = verdicts->items[0].key, *verdict = verdicts->items[0].value;
	scoped(error) err = { 0 };

	tracker->checking = NULL;
	if (*verdict) {
		error_set(&tracker->refusal, FAULT_DENIED,
			  "branch %s is not followed: its head, %.7s, %s",
			  tracker->context.setup->settings.branch, head, verdict);
		error_hint(&tracker->refusal, "push a commit that an allowed key has signed");
	}
	if (read_commit(tracker, *verdict ? NULL : head, &err) < 0)
		end_round(tracker, &err);
}

static int read_branch(struct tracker *tracker, struct error *err)
{
	owned(char) ref = text_format(REMOTE_REFS "%s", tracker->context.setup->settings.branch);
	const struct pairs *verdicts = signatures_verdicts(tracker->context.signatures);
	scoped(pairs) heads = { 0 };
	owned(char) head = NULL;

	if (repo_get_ref(ledger_repo(tracker->context.ledger), ref, &head, err) < 0)
		return -1;
	if (!head)
		return error_set(err, FAULT_MISSING, "there is no revision '%s'", ref);
	if (!verdicts || text_equal(pairs_get(verdicts, head), ""))
		return read_commit(tracker, head, err);
	pairs_set(&heads, head, "");
	tracker->checking = signatures_check(tracker->context.signatures, &heads, on_head_checked,
					     tracker);
	return 0;
}

static void on_fetched(const struct pulls *listed, const struct error *failure, void *context)
{
	struct tracker *tracker = context;
	scoped(error) err = { 0 };

	tracker->listed = listed;
	error_release(&tracker->refusal);
	if (signatures_refresh(tracker->context.signatures) &&
	    tracker->context.setup->repos.count > 0)
		tracker->outdated = true;
	if (failure || read_branch(tracker, &err) < 0)
		end_round(tracker, failure ? failure : &err);
}

const struct desired *tracker_desired(const struct tracker *tracker)
{
	return tracker->combiner->desired;
}

const struct desired *tracker_main(const struct tracker *tracker)
{
	return tracker->combiner->main ? tracker->combiner->main->declared : NULL;
}

const char *tracker_reading_id(const struct tracker *tracker)
{
	return tracker->combiner->main ? tracker->combiner->main->id : NULL;
}

int tracker_require_main(const struct tracker *tracker, struct error *err)
{
	return combiner_require_main(tracker->combiner, err);
}

/* A reading of the round under way may be the one that takes in a change of a repo. */
static bool awaits_reading(const struct tracker *tracker)
{
	if (!tracker->combiner->main || tracker->context.setup->repos.count == 0)
		return false;
	return tracker->outdated || tracker->rereading || tracker->job;
}

bool tracker_is_current(const struct tracker *tracker)
{
	return !awaits_reading(tracker) && !first_fetch_is_reading(tracker->first_fetch) &&
	       !unmerged_search_is_busy(tracker->branches) && repos_have_listed(tracker->repos) &&
	       combiner_is_current(tracker->combiner);
}

bool tracker_awaits_first_fetch(const struct tracker *tracker)
{
	return first_fetch_is_awaited(tracker->first_fetch);
}

const struct desired *tracker_last_fetched(const struct tracker *tracker)
{
	return first_fetch_fallback(tracker->first_fetch);
}

bool tracker_first_fetch_has_ended(const struct tracker *tracker)
{
	return first_fetch_has_ended(tracker->first_fetch);
}

void tracker_await_first_fetch(struct tracker *tracker, struct reply reply)
{
	first_fetch_wait(tracker->first_fetch, reply);
}

struct fetch_ticket tracker_fetch(struct tracker *tracker)
{
	return (struct fetch_ticket){ fetcher_request(tracker->fetcher),
				      repos_request(tracker->repos) };
}

bool tracker_has_fetched(const struct tracker *tracker, struct fetch_ticket ticket)
{
	return fetcher_has_served(tracker->fetcher, ticket.main) &&
	       repos_have_served(tracker->repos, ticket.repos);
}

void tracker_hurry(struct tracker *tracker, const char *full_name)
{
	owned(char) main_name = repo_forge_main_full_name(tracker->context.setup);
	bool is_main = full_name && main_name && strcasecmp(full_name, main_name) == 0;
	bool is_repo = full_name && repos_hurry_full_name(tracker->repos, full_name);

	if (is_main || !is_repo)
		fetcher_hurry(tracker->fetcher);
	if (!is_main && !is_repo)
		repos_hurry(tracker->repos, NULL);
}

void tracker_forecast(struct tracker *tracker, const char *revision, forecast_done *done,
		      void *context)
{
	lookups_forecast(tracker->lookups, revision, done, context);
}

void tracker_resolve(struct tracker *tracker, const char *revision, struct reply reply)
{
	lookups_resolve(tracker->lookups, revision, reply);
}

void tracker_finish_plan(struct tracker *tracker, json_t *plan, struct reply reply)
{
	lookups_finish_plan(tracker->lookups, plan, reply);
}

int tracker_confirm(struct tracker *tracker, const struct strings *stacks, const char *revision,
		    const char *actor, struct error *err)
{
	return holds_confirm(&tracker->context, tracker_desired(tracker), stacks, revision, actor,
			     err);
}

struct readers *tracker_readers(const struct tracker *tracker)
{
	return tracker->context.readers;
}

struct repos *tracker_repos(const struct tracker *tracker)
{
	return tracker->repos;
}

struct requests *tracker_requests(const struct tracker *tracker)
{
	return tracker->requests;
}

struct reviews *tracker_reviews(const struct tracker *tracker)
{
	return tracker->combiner->reviews;
}

struct submissions *tracker_submissions(const struct tracker *tracker)
{
	return tracker->submissions;
}

void tracker_pass(struct tracker *tracker)
{
	read_again_if_outdated(tracker);
	first_fetch_pass(tracker->first_fetch);
	lookups_pass(tracker->lookups);
	requests_pass(tracker->requests);
}

struct tracker *tracker_new(struct loop *loop, struct setup *setup, struct ledger *ledger,
			    struct forge_queue *forge)
{
	struct tracker *tracker = xalloc(sizeof(*tracker));

	tracker->context = (struct tracker_context){ loop, setup, ledger,
						     readers_new(loop_events(loop), setup) };
	tracker->context.signatures = signatures_new(&tracker->context);
	tracker->combiner = combiner_new(&tracker->context);
	tracker->fetcher = fetcher_new(&tracker->context, forge, on_fetched, tracker);
	tracker->repos = repos_new(&tracker->context,
				   &(struct repos_events){ on_repo_moved, on_repo_listed,
							   tracker });
	tracker->first_fetch = first_fetch_new(tracker->combiner);
	tracker->branches = unmerged_search_new(&tracker->context, on_branches_found, tracker);
	tracker->lookups = lookups_new(tracker->combiner, tracker->fetcher, tracker->repos);
	tracker->requests = requests_new(tracker->combiner);
	tracker->submissions = submissions_new(tracker->combiner);
	return tracker;
}

void tracker_free(struct tracker *tracker)
{
	signature_job_free(tracker->checking);
	reading_job_free(tracker->job);
	reading_job_free(tracker->rereading);
	first_fetch_free(tracker->first_fetch);
	lookups_free(tracker->lookups);
	fetcher_free(tracker->fetcher);
	repos_free(tracker->repos);
	submissions_free(tracker->submissions);
	requests_free(tracker->requests);
	unmerged_search_free(tracker->branches);
	combiner_free(tracker->combiner);
	readers_free(tracker->context.readers);
	signatures_free(tracker->context.signatures);
	error_release(&tracker->refusal);
	error_release(&tracker->round_failure);
	error_release(&tracker->search_failure);
	free(tracker->commit);
	free(tracker->ancestor);
	free(tracker);
}
