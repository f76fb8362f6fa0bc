#include "status/pull_reports.h"

#include "base/digest.h"
#include "base/text.h"
#include "desired/reviews.h"
#include "forge/comment.h"
#include "forge/queue.h"
#include "loop/alarm.h"
#include "loop/backoff.h"
#include "model/layout.h"
#include "status/deploys.h"
#include "status/state_file.h"

/* Passes come in bursts. A state that lasts no longer than this is not worth a write. */
enum { GATHER_MS = 300 };
/* The forge may no longer have an earlier commit, so its status is not tried for ever. */
enum { DEPLOY_TRIED_FOR_S = 24 * 3600 };
enum { STORED_VERSION = 1 };

/* Digests of a comment's text and of its status; NULL for none. */
struct digests {
	char *text, *status;
};

/* The comment and the status that a pull request or a commit should have, and those sent. */
struct pull_report {
	unsigned number; /* 0 for the deploy of `head`, which has only a status */
	char *head;
	char *basis; /* what `comment` was composed from; NULL once the pull request is closed */
	struct comment comment;
	struct digests wanted, sent;
	bool commented;	  /* there may be a comment of this host's */
	bool open, due;	  /* as of the last refresh; a commit is open until it is reported */
	bool knows_merge; /* since it was closed, the forge has told whether it was merged */
	char *merge;	  /* the commit by which it was, or NULL */
	struct backoff backoff;
};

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

struct pull_reports {
	struct loop *loop;
	const struct status_sources *sources;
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

static void pull_report_free(struct pull_report *report)
{
	free(report->head);
	free(report->basis);
	free(report->merge);
	comment_release(&report->comment);
	free(report->wanted.text);
	free(report->wanted.status);
	free(report->sent.text);
	free(report->sent.status);
	free(report);
}

static struct pull_report *report_at_key(struct pull_reports *reports, const char *key)
{
	struct pull_report *report = map_get(&reports->by_key, key);

	if (!report) {
		report = xalloc(sizeof(*report));
		map_put(&reports->by_key, key, report);
	}
	return report;
}

static struct pull_report *report_for(struct pull_reports *reports, unsigned number)
{
	owned(char) key = text_format("%010u", number);
	struct pull_report *report = report_at_key(reports, key);

	report->number = number;
	return report;
}

static bool needs_merge(const struct pull_report *report)
{
	return report->number && !report->open && !report->knows_merge;
}

static bool needs_comment(const struct pull_report *report)
{
	return !text_equal(report->wanted.text, report->sent.text);
}

static bool needs_status(const struct pull_report *report)
{
	return report->wanted.status && !text_equal(report->wanted.status, report->sent.status);
}

static void update_digests(struct pull_report *report)
{
	const struct comment *comment = &report->comment;
	owned(char) status = comment->state ? text_format("%s %s %s %s", report->head,
							  comment->state, comment->description,
							  comment->url ? comment->url : "") :
					      NULL;

	text_move(&report->wanted.text, comment->text ? digest_text(comment->text) : NULL);
	text_move(&report->wanted.status, status ? digest_text(status) : NULL);
}

static json_t *unstarted(const char *name, enum phase phase, const char *reason)
{
	return json_pack("{ss ss so}", "name", name, "phase", phase_name(phase), "reason",
			 json_text(reason));
}

static json_t *observe_preview(const struct status_sources *sources, const struct review *review,
			       const struct release *wanted)
{
	const char *name = wanted->spec->name;
	const struct record *record = ledger_record(sources->ledger, name);
	const struct release *declared = map_get(&tracker_desired(sources->tracker)->releases,
						 name);

	if (declared && !origin_equal(&declared->terms.origin, &wanted->terms.origin))
		return unstarted(name, PHASE_FAILED, "another stack has this name");

	json_t *preview = status_stack(sources, name);

	if (!preview)
		return unstarted(name, PHASE_PROVISIONING, NULL);
	if (!record || !record_is_live(record))
		return preview;

	/* Contents are compared, since a push that leaves a stack as it is does not update it. */
	bool differs = !release_equal(record->release, wanted);
	/* Where the head cannot be used, the proposal holds the release that runs already. */
	bool kept = !text_equal(wanted->revision, review->pull.head);

	/* Waking and repairing take a moment and change nothing, so they are worth no write. */
	if (record->state == RECORD_READY &&
	    text_equal(json_get_text(preview, "phase"), phase_name(PHASE_PROVISIONING)))
		json_object_set_new(preview, "phase", json_text(phase_name(PHASE_READY)));
	if (differs && !text_equal(record->failed_update.digest, wanted->digest))
		json_object_set_new(preview, "outdated", json_true());
	else if (differs || kept)
		json_object_set_new(preview, "runs_earlier", json_true());
	return preview;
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

static void refresh(const struct status_sources *sources, const struct review *review,
		    bool owns_status, struct pull_report *report)
{
	owned(char) basis = text_format("%s %s %d %d %s", review->pull.head, review->main,
					review->pull.may_run, owns_status,
					review->failure ? review->failure : "");

	if (review->proposal.previews.count == 0 && text_equal(basis, report->basis))
		return;

	owned(json) previews = json_array();
	const struct comment_facts facts = {
		.host = sources->setup->settings.host,
		.pull = &review->pull,
		.proposal = &review->proposal,
		.plan = review->plan,
		.failure = review->failure,
		.previews = previews,
	};

	list_each (entry, &review->proposal.previews)
		json_array_append_new(previews, observe_preview(sources, review, entry->value));
	comment_release(&report->comment);
	comment_compose(&facts, &report->comment);
	if (!owns_status) {
		report->comment.state = NULL;
		text_set(&report->sent.status, NULL);
	}
	text_set(&report->head, review->pull.head);
	text_move(&report->basis, take(basis));
	update_digests(report);
}

static bool has_stacks(const struct status_sources *sources, unsigned number)
{
	list_each (entry, ledger_records(sources->ledger))
		if (((const struct record *)entry->value)->release->terms.origin.number == number)
			return true;
	return false;
}

/* Returns whether a comment is still to be sent: now, or once its previews or its deploy end. */
static bool refresh_closed(const struct pull_reports *reports, struct pull_report *report)
{
	const char *host = reports->sources->setup->settings.host;
	bool has_previews = has_stacks(reports->sources, report->number);

	text_set(&report->basis, NULL);
	report->due = report->commented && needs_merge(report);
	if (report->due || !report->commented || (has_previews && !report->merge))
		return report->due || has_previews;

	const struct deploy *deploy = report->merge ?
					      deploys_find(reports->deploys, report->merge) :
					      NULL;

	comment_release(&report->comment);
	if (report->merge)
		comment_compose_merged(host, report->merge, deploy ? &deploy->status : NULL,
				       !has_previews, &report->comment);
	else
		comment_compose_closed(host, &report->comment);
	update_digests(report);
	report->due = needs_comment(report);
	return report->due || has_previews ||
	       (report->merge && !(deploy && deploys_is_final(reports->deploys, deploy)));
}

static void refresh_open(struct pull_reports *reports)
{
	const struct status_sources *sources = reports->sources;
	const struct map *reviews = reviews_all(tracker_reviews(sources->tracker));
	scoped(map) owners = { 0 };

	choose_status_owners(reviews, &owners);
	list_each (entry, reviews) {
		const struct review *review = entry->value;

		if (!review->pull.number)
			continue;

		struct pull_report *report = report_for(reports, review->pull.number);

		report->open = true;
		report->knows_merge = false;
		/* A head that has yet to arrive is no fault of the pull request. */
		if (review_is_current(tracker_reviews(sources->tracker), review) &&
		    (!review->failure || !review->lacks_head)) {
			refresh(sources, review,
				map_get(&owners, review->pull.head) == &review->pull, report);
			report->due = needs_comment(report) || needs_status(report);
		}
	}
}

/* Returns whether the status has yet to be sent. */
static bool refresh_commit(struct pull_reports *reports, const struct deploy *deploy,
			   const char *commit)
{
	static const char *const states[] = DEPLOY_STATE_NAMES;
	struct pull_report *report = report_at_key(reports, commit);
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
	update_digests(report);
	report->open = true;
	report->due = needs_status(report);
	if (report->backoff.wait_ms && clock_now() > deploy->began + DEPLOY_TRIED_FOR_S &&
	    !text_equal(deploy->commit, tracker_main(reports->sources->tracker)->revision))
		report->due = false;
	return report->due;
}

static void refresh_deploys(struct pull_reports *reports)
{
	deploys_describe(reports->deploys);
	list_each (deploy, deploys_all(reports->deploys)) {
		if (deploy->reported)
			continue;

		bool due = refresh_commit(reports, deploy, deploy->commit);

		list_each (commit, &deploy->skipped)
			due |= refresh_commit(reports, deploy, *commit);
		if (!due)
			deploys_set_reported(reports->deploys, deploy);
	}
}

static void store_commented(struct pull_reports *reports)
{
	scoped(strings) numbers = { 0 };

	list_each (entry, &reports->by_key) {
		const struct pull_report *report = entry->value;

		if (report->number && report->commented)
			strings_addf(&numbers, "%u", report->number);
	}
	if (strings_equal(&numbers, &reports->commented.numbers))
		return;
	strings_release(&reports->commented.numbers);
	strings_extend(&reports->commented.numbers, &numbers);
	state_file_save(&reports->file, 0);
}

static void refresh_all(struct pull_reports *reports)
{
	bool knows_pulls = tracker_desired(reports->sources->tracker)->knows_pulls;
	scoped(strings) finished = { 0 };

	list_each (entry, &reports->by_key) {
		struct pull_report *report = entry->value;

		report->open = report->due = false;
	}
	refresh_deploys(reports);
	if (knows_pulls)
		refresh_open(reports);
	list_each (entry, &reports->by_key) {
		struct pull_report *report = entry->value;

		if (report->open)
			continue;
		if (!report->number || (knows_pulls && !refresh_closed(reports, report)))
			strings_add(&finished, entry->key);
	}
	list_each (key, &finished)
		pull_report_free(map_remove(&reports->by_key, *key));
	store_commented(reports);
}

/* A report that the forge keeps refusing comes last, so that it holds up no other. */
static int urgency(const struct pull_report *report)
{
	if (report->backoff.wait_ms)
		return 0;
	return report->commented || !report->comment.idle ? 2 : 1;
}

static struct backoff *shared_backoff(struct pull_reports *reports,
				      const struct pull_report *report)
{
	return report->backoff.wait_ms ? &reports->retries : &reports->first_tries;
}

static int64_t wait_ms(struct pull_reports *reports, const struct pull_report *report)
{
	return MAX(backoff_left_ms(shared_backoff(reports, report)),
		   backoff_left_ms(&report->backoff));
}

/* The most urgent of those that can be sent soonest; among equals, the newest pull request. */
static struct pull_report *choose(struct pull_reports *reports)
{
	struct pull_report *best = NULL;

	list_each (entry, &reports->by_key) {
		struct pull_report *report = entry->value;

		if (!report->due)
			continue;

		int64_t later_ms = best ? wait_ms(reports, report) - wait_ms(reports, best) : -1;

		if (later_ms < 0 || (later_ms == 0 && urgency(report) >= urgency(best)))
			best = report;
	}
	return best;
}

static void end_request(struct pull_reports *reports, struct error *failure)
{
	struct pull_report *report = take(reports->sending);

	if (failure) {
		backoff_fail(shared_backoff(reports, report));
		backoff_fail(&report->backoff);
		if (report->number)
			(void)error_wrap(failure, "cannot report on pull request %u",
					 report->number);
		else
			(void)error_wrap(failure, "cannot report the deploy of %.7s", report->head);
		loop_set_trouble(reports->loop, TROUBLE_REPORT, failure);
	} else {
		report->backoff = reports->first_tries = reports->retries = (struct backoff){ 0 };
	}
	alarm_set(&reports->refresh, 0);
}

static void on_reported(const json_t *result UNUSED, struct error *failure, void *context)
{
	struct pull_reports *reports = context;
	struct pull_report *report = reports->sending;

	/* After a failure, either part may or may not have arrived. */
	if (needs_comment(report))
		text_set(&report->sent.text, failure ? NULL : report->wanted.text);
	if (needs_status(report))
		text_set(&report->sent.status, failure ? NULL : report->wanted.status);
	end_request(reports, failure);
}

static void on_merge_found(const json_t *result, struct error *failure, void *context)
{
	struct pull_reports *reports = context;

	reports->sending->knows_merge = !failure;
	text_set(&reports->sending->merge, json_get_text(result, "commit"));
	end_request(reports, failure);
}

static void ask_for_merge(struct pull_reports *reports, struct pull_report *report)
{
	json_t *arguments = json_pack("{sI so}", "number", (json_int_t)report->number, "branch",
				      json_text(reports->sources->setup->settings.branch));

	reports->sending = report;
	forge_queue_send(reports->forge, FORGE_FIND_MERGE, arguments, on_merge_found, reports);
}

static void send_report(struct pull_reports *reports, struct pull_report *report)
{
	const struct comment *comment = &report->comment;
	json_t *arguments = json_pack(
		"{sI so so sb so so so}", "number", (json_int_t)report->number, "head",
		json_text(report->head), "comment",
		json_text(needs_comment(report) ? comment->text : NULL), "if_present",
		comment->idle, "state", json_text(needs_status(report) ? comment->state : NULL),
		"description", json_text(comment->description), "url", json_text(comment->url));

	report->commented = report->commented || !comment->idle;
	store_commented(reports);
	reports->sending = report;
	json_object_set_new(arguments, "host", json_text(reports->sources->setup->settings.host));
	forge_queue_send(reports->forge, FORGE_REPORT, arguments, on_reported, reports);
}

static bool is_failing(const struct pull_reports *reports)
{
	list_each (entry, &reports->by_key) {
		const struct pull_report *report = entry->value;

		if (report->backoff.wait_ms)
			return true;
	}
	return false;
}

static void on_refresh(void *context)
{
	struct pull_reports *reports = context;

	reports->gathering = false;
	if (reports->sending)
		return;
	refresh_all(reports);
	if (!is_failing(reports))
		loop_set_trouble(reports->loop, TROUBLE_REPORT, NULL);

	struct pull_report *next = choose(reports);

	if (next && wait_ms(reports, next) > 0)
		alarm_set(&reports->retry, wait_ms(reports, next));
	else if (next && needs_merge(next))
		ask_for_merge(reports, next);
	else if (next)
		send_report(reports, next);
}

void pull_reports_pass(struct pull_reports *reports)
{
	const struct status_sources *sources = reports->sources;

	if (sources->setup->config->forge.kind == FORGE_NONE)
		return;
	deploys_pass(reports->deploys);
	/* A pull request with a preview has a comment, even if the file that says so is lost. */
	list_each (entry, ledger_records(sources->ledger)) {
		const struct record *record = entry->value;

		if (record->release->terms.origin.number)
			report_for(reports, record->release->terms.origin.number)->commented = true;
	}
	if (reports->gathering || !tracker_desired(sources->tracker))
		return;
	reports->gathering = true;
	alarm_set(&reports->refresh, GATHER_MS);
}

struct pull_reports *pull_reports_new(struct loop *loop, const struct status_sources *sources,
				      struct forge_queue *forge)
{
	struct pull_reports *reports = xalloc(sizeof(*reports));

	reports->loop = loop;
	reports->sources = sources;
	reports->forge = forge;
	alarm_init(&reports->refresh, loop_events(loop), on_refresh, reports);
	alarm_init(&reports->retry, loop_events(loop), on_refresh, reports);
	reports->deploys = deploys_new(loop, sources);
	state_file_open(&reports->file, loop_events(loop),
			layout_path(sources->setup->data_dir, LAYOUT_COMMENTS), &codec_commented,
			&reports->commented);
	list_each (text, &reports->commented.numbers) {
		uint64_t number = 0;

		if (text_to_number(*text, INT32_MAX, &number) && number > 0)
			report_for(reports, (unsigned)number)->commented = true;
	}
	return reports;
}

void pull_reports_free(struct pull_reports *reports)
{
	map_release_with(&reports->by_key, pull_report_free);
	deploys_free(reports->deploys);
	state_file_release(&reports->file);
	strings_release(&reports->commented.numbers);
	alarm_release(&reports->refresh);
	alarm_release(&reports->retry);
	free(reports);
}
