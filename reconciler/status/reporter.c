#include "status/reporter.h"

#include "base/text.h"
#include "desired/repos.h"
#include "loop/alarm.h"
#include "model/layout.h"
#include "status/deploys.h"
#include "status/pull_report.h"
#include "status/state_file.h"

/* Passes come in bursts. A state that lasts no longer than this is not worth a write. */
enum { GATHER_MS = 300 };
/* The forge may no longer have an earlier commit, so its status is not tried for ever. */
enum { DEPLOY_TRIED_FOR_S = 24 * 3600 };
enum { STORED_VERSION = 1 };

/* The pull requests whose comment may have to change, even if they close during a restart. */
struct commented {
	struct strings numbers;
};

static const struct codec_field commented_fields[] = {
	{ "pull_requests", &codec_strings, offsetof(struct commented, numbers) },
	{ 0 },
};

static const struct codec codec_commented = { CODEC_STRUCT(commented, commented_fields),
					      .version = STORED_VERSION };

struct reporter {
	struct loop *loop;
	const struct status_sources *sources;
	const char *repo; /* NULL for the main repository */
	struct forge_queue *forge;
	struct deploys *deploys;
	struct map by_key; /* a number as text, or a commit's id -> struct pull_report */
	struct commented commented;
	struct state_file file;
	struct alarm refresh, retry;
	bool gathering;
	struct pull_report *sending; /* no report changes while this one is being sent */
	/* First tries have their own back-off, so that retries which keep failing delay none. */
	struct backoff first_tries, retries;
};

static struct pull_report *report_at_key(struct reporter *reporter, const char *key)
{
	struct pull_report *report = map_get(&reporter->by_key, key);

	if (!report) {
		report = xalloc(sizeof(*report));
		map_put(&reporter->by_key, key, report);
	}
	return report;
}

static struct pull_report *report_for(struct reporter *reporter, unsigned number)
{
	owned(char) key = text_format("%010u", number);
	struct pull_report *report = report_at_key(reporter, key);

	report->number = number;
	return report;
}

/*
 * A status belongs to a commit, so only one of the pull requests that share a head may set it:
 * the oldest that may run, or else the oldest. Fills a map of head -> struct pull.
 */
static void choose_status_owners(const struct map *reviews, struct map *owners)
{
	list_each (entry, reviews) {
		struct pull *pull = &((struct review *)entry->value)->pull;
		const struct pull *rival = map_get(owners, pull->head);

		if (!rival || (pull->may_run == rival->may_run ? pull->number < rival->number :
								 pull->may_run))
			map_put(owners, pull->head, pull);
	}
}

/* The number of the pull request on this repository that it is a preview of, or 0. */
static unsigned number_of(const struct reporter *reporter, const struct record *record)
{
	const struct origin *origin = &record->release->terms.origin;

	return origin->number && text_equal(origin->repo, reporter->repo) ? origin->number : 0;
}

static bool has_stacks(const struct reporter *reporter, unsigned number)
{
	list_each (entry, ledger_records(reporter->sources->ledger))
		if (number_of(reporter, entry->value) == number)
			return true;
	return false;
}

/* Returns whether a comment is still to be sent: now, or once its previews or its deploy end. */
static bool refresh_closed(const struct reporter *reporter, struct pull_report *report)
{
	const char *host = reporter->sources->setup->settings.host;
	bool has_previews = has_stacks(reporter, report->number);

	text_set(&report->basis, NULL);
	report->due = report->commented && pull_report_needs_merge(report);
	if (report->due || !report->commented || (has_previews && !report->merge))
		return report->due || has_previews;

	const struct deploy *deploy = report->merge ?
					      deploys_find(reporter->deploys, report->merge) :
					      NULL;

	comment_release(&report->comment);
	if (report->merge)
		comment_compose_merged(host, report->merge, deploy ? &deploy->status : NULL,
				       !has_previews, &report->comment);
	else
		comment_compose_closed(host, &report->comment);
	pull_report_update_digests(report);
	report->due = pull_report_needs_comment(report);
	return report->due || has_previews ||
	       (report->merge && !(deploy && deploys_is_final(reporter->deploys, deploy)));
}

static void refresh_open(struct reporter *reporter)
{
	const struct status_sources *sources = reporter->sources;
	scoped(map) reviews = { 0 };
	scoped(map) owners = { 0 };

	list_each (entry, reviews_all(tracker_reviews(sources->tracker))) {
		const struct pull *pull = &((const struct review *)entry->value)->pull;

		if (pull->number && text_equal(pull->repo, reporter->repo))
			map_put(&reviews, entry->key, entry->value);
	}
	choose_status_owners(&reviews, &owners);
	list_each (entry, &reviews) {
		const struct review *review = entry->value;
		struct pull_report *report = report_for(reporter, review->pull.number);

		report->open = true;
		report->knows_merge = false;
		/* A head that has yet to arrive is no fault of the pull request. */
		if (review_is_current(tracker_reviews(sources->tracker), review) &&
		    (!review->failure || !review->lacks_head)) {
			pull_report_compose(sources, review,
					    map_get(&owners, review->pull.head) == &review->pull,
					    report);
			report->due = pull_report_needs_comment(report) ||
				      pull_report_needs_status(report);
		}
	}
}

/* Returns whether the status has yet to be sent. */
static bool refresh_commit(struct reporter *reporter, const struct deploy *deploy,
			   const char *commit)
{
	static const char *const states[] = DEPLOY_STATE_NAMES;
	struct pull_report *report = report_at_key(reporter, commit);
	bool is_skipped = !text_equal(commit, deploy->commit);

	/* A skipped commit gets only the outcome, which saves the forge a write. */
	if (is_skipped && deploy->status.state == DEPLOY_PENDING)
		return false;
	text_set(&report->head, commit);
	report->comment.state = states[deploy->status.state];
	report->comment.idle = is_skipped;
	text_move(&report->comment.description,
		  is_skipped ? text_format("Together with %.7s: %s", deploy->commit,
					   deploy->status.description) :
			       text_copy(deploy->status.description));
	pull_report_update_digests(report);
	report->open = true;
	report->due = pull_report_needs_status(report);
	if (report->backoff.wait_ms && clock_now() > deploy->began + DEPLOY_TRIED_FOR_S &&
	    !deploys_is_current(reporter->deploys, deploy))
		report->due = false;
	return report->due;
}

static void refresh_deploys(struct reporter *reporter)
{
	deploys_describe(reporter->deploys);
	list_each (deploy, deploys_all(reporter->deploys)) {
		if (deploy->reported)
			continue;

		bool due = refresh_commit(reporter, deploy, deploy->commit);

		list_each (commit, &deploy->skipped)
			due |= refresh_commit(reporter, deploy, *commit);
		if (!due)
			deploys_set_reported(reporter->deploys, deploy);
	}
}

static void store_commented(struct reporter *reporter)
{
	scoped(strings) numbers = { 0 };

	list_each (entry, &reporter->by_key) {
		const struct pull_report *report = entry->value;

		if (report->number && report->commented)
			strings_addf(&numbers, "%u", report->number);
	}
	if (strings_equal(&numbers, &reporter->commented.numbers))
		return;
	strings_release(&reporter->commented.numbers);
	strings_extend(&reporter->commented.numbers, &numbers);
	state_file_save(&reporter->file, 0);
}

static void refresh_all(struct reporter *reporter)
{
	bool knows_pulls = desired_knows_pulls(tracker_desired(reporter->sources->tracker),
					       reporter->repo);
	scoped(strings) finished = { 0 };

	list_each (entry, &reporter->by_key) {
		struct pull_report *report = entry->value;

		report->open = report->due = false;
	}
	refresh_deploys(reporter);
	if (knows_pulls)
		refresh_open(reporter);
	list_each (entry, &reporter->by_key) {
		struct pull_report *report = entry->value;

		if (report->open)
			continue;
		if (!report->number || (knows_pulls && !refresh_closed(reporter, report)))
			strings_add(&finished, entry->key);
	}
	list_each (key, &finished)
		pull_report_free(map_remove(&reporter->by_key, *key));
	store_commented(reporter);
}

/* A report that the forge keeps refusing comes last, so that it holds up no other. */
static int urgency(const struct pull_report *report)
{
	if (report->backoff.wait_ms)
		return 0;
	return report->commented || !report->comment.idle ? 2 : 1;
}

static struct backoff *shared_backoff(struct reporter *reporter, const struct pull_report *report)
{
	return report->backoff.wait_ms ? &reporter->retries : &reporter->first_tries;
}

static int64_t wait_ms(struct reporter *reporter, const struct pull_report *report)
{
	return MAX(backoff_left_ms(shared_backoff(reporter, report)),
		   backoff_left_ms(&report->backoff));
}

/* The most urgent of those that can be sent soonest; among equals, the newest pull request. */
static struct pull_report *choose(struct reporter *reporter)
{
	struct pull_report *best = NULL;

	list_each (entry, &reporter->by_key) {
		struct pull_report *report = entry->value;

		if (!report->due)
			continue;

		int64_t later_ms = best ? wait_ms(reporter, report) - wait_ms(reporter, best) : -1;

		if (later_ms < 0 || (later_ms == 0 && urgency(report) >= urgency(best)))
			best = report;
	}
	return best;
}

static void set_trouble(const struct reporter *reporter, struct error *failure)
{
	const struct repos *repos = tracker_repos(reporter->sources->tracker);

	if (reporter->repo)
		repo_forge_set_trouble(repos_forge(repos, reporter->repo), TROUBLE_REPORT, failure);
	else
		loop_set_trouble(reporter->loop, TROUBLE_REPORT, failure);
}

static void end_request(struct reporter *reporter, struct error *failure)
{
	struct pull_report *report = take(reporter->sending);

	if (failure) {
		backoff_fail(shared_backoff(reporter, report));
		backoff_fail(&report->backoff);
		if (report->number)
			(void)error_wrap(failure, "cannot report on pull request %u",
					 report->number);
		else
			(void)error_wrap(failure, "cannot report the deploy of %.7s", report->head);
		set_trouble(reporter, failure);
	} else {
		report->backoff = reporter->first_tries = reporter->retries = (struct backoff){ 0 };
	}
	alarm_set(&reporter->refresh, 0);
}

static void on_reported(const json_t *result UNUSED, struct error *failure, void *context)
{
	struct reporter *reporter = context;
	struct pull_report *report = reporter->sending;

	/* After a failure, either part may or may not have arrived. */
	if (pull_report_needs_comment(report))
		text_set(&report->sent.text, failure ? NULL : report->wanted.text);
	if (pull_report_needs_status(report))
		text_set(&report->sent.status, failure ? NULL : report->wanted.status);
	end_request(reporter, failure);
}

static void on_merge_found(const json_t *result, struct error *failure, void *context)
{
	struct reporter *reporter = context;

	reporter->sending->knows_merge = !failure;
	text_set(&reporter->sending->merge, json_get_text(result, "commit"));
	end_request(reporter, failure);
}

static void ask_for_merge(struct reporter *reporter, struct pull_report *report)
{
	const struct status_sources *sources = reporter->sources;
	json_t *branches = reporter->repo ?
				   json_from_strings(repos_bases(tracker_repos(sources->tracker),
								 reporter->repo)) :
				   json_pack("[o]", json_text(sources->setup->settings.branch));
	json_t *arguments = json_pack("{sI so}", "number", (json_int_t)report->number, "branches",
				      branches);

	reporter->sending = report;
	forge_queue_send(reporter->forge, FORGE_FIND_MERGE, arguments, on_merge_found, reporter);
}

static void send_report(struct reporter *reporter, struct pull_report *report)
{
	const struct comment *comment = &report->comment;
	json_t *arguments = json_pack(
		"{sI so so sb so so so}", "number", (json_int_t)report->number, "head",
		json_text(report->head), "comment",
		json_text(pull_report_needs_comment(report) ? comment->text : NULL), "if_present",
		comment->idle, "state",
		json_text(pull_report_needs_status(report) ? comment->state : NULL), "description",
		json_text(comment->description), "url", json_text(comment->url));

	report->commented = report->commented || !comment->idle;
	store_commented(reporter);
	reporter->sending = report;
	json_object_set_new(arguments, "host", json_text(reporter->sources->setup->settings.host));
	forge_queue_send(reporter->forge, FORGE_REPORT, arguments, on_reported, reporter);
}

static bool is_failing(const struct reporter *reporter)
{
	list_each (entry, &reporter->by_key) {
		const struct pull_report *report = entry->value;

		if (report->backoff.wait_ms)
			return true;
	}
	return false;
}

static void on_refresh(void *context)
{
	struct reporter *reporter = context;

	reporter->gathering = false;
	if (reporter->sending)
		return;
	refresh_all(reporter);
	if (!is_failing(reporter))
		set_trouble(reporter, NULL);

	struct pull_report *next = choose(reporter);

	if (next && wait_ms(reporter, next) > 0)
		alarm_set(&reporter->retry, wait_ms(reporter, next));
	else if (next && pull_report_needs_merge(next))
		ask_for_merge(reporter, next);
	else if (next)
		send_report(reporter, next);
}

void reporter_pass(struct reporter *reporter)
{
	const struct status_sources *sources = reporter->sources;

	deploys_pass(reporter->deploys);
	/* A pull request with a preview has a comment, even if the file that says so is lost. */
	list_each (entry, ledger_records(sources->ledger)) {
		unsigned number = number_of(reporter, entry->value);

		if (number)
			report_for(reporter, number)->commented = true;
	}
	if (reporter->gathering || !tracker_desired(sources->tracker))
		return;
	reporter->gathering = true;
	alarm_set(&reporter->refresh, GATHER_MS);
}

struct reporter *reporter_new(struct loop *loop, const struct status_sources *sources,
			      const char *repo, struct forge_queue *forge)
{
	struct reporter *reporter = xalloc(sizeof(*reporter));

	reporter->loop = loop;
	reporter->sources = sources;
	reporter->repo = repo;
	reporter->forge = forge;
	alarm_init(&reporter->refresh, loop_events(loop), on_refresh, reporter);
	alarm_init(&reporter->retry, loop_events(loop), on_refresh, reporter);
	reporter->deploys = deploys_new(loop, sources, repo);
	state_file_open(&reporter->file, loop_events(loop),
			state_file_path(sources->setup->data_dir, LAYOUT_COMMENTS, repo),
			&codec_commented, &reporter->commented);
	list_each (text, &reporter->commented.numbers) {
		uint64_t number = 0;

		if (text_to_number(*text, INT32_MAX, &number) && number > 0)
			report_for(reporter, (unsigned)number)->commented = true;
	}
	return reporter;
}

void reporter_free(struct reporter *reporter)
{
	map_release_with(&reporter->by_key, pull_report_free);
	deploys_free(reporter->deploys);
	state_file_release(&reporter->file);
	strings_release(&reporter->commented.numbers);
	alarm_release(&reporter->refresh);
	alarm_release(&reporter->retry);
	free(reporter);
}
