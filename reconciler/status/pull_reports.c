#include "status/pull_reports.h"

#include "base/digest.h"
#include "base/text.h"
#include "desired/reviews.h"
#include "forge/comment.h"
#include "forge/queue.h"
#include "loop/alarm.h"
#include "loop/backoff.h"

/* Passes come in bursts. A state that lasts no longer than this is not worth a write. */
enum { GATHER_MS = 300 };

/* Digests of a comment's text and of its status; NULL for none. */
struct digests {
	char *text, *status;
};

/* The comment and the status that one pull request should have, and those that were sent. */
struct notice {
	unsigned number;
	char *head;
	char *basis; /* what `comment` was composed from; NULL once the pull request is closed */
	struct comment comment;
	struct digests wanted, sent;
	bool commented; /* there may be a comment of this host's */
	bool open, due; /* as of the last refresh */
	struct backoff backoff;
};

struct pull_reports {
	struct loop *loop;
	const struct status_sources *sources;
	struct forge_queue *forge;
	struct map notices; /* the number, as text -> struct notice */
	struct alarm refresh, retry;
	bool gathering;
	struct notice *sending; /* no notice changes while this one is being sent */
	/* First tries have their own back-off, so that retries which keep failing delay none. */
	struct backoff first_tries, retries;
};

static void notice_free(struct notice *notice)
{
	free(notice->head);
	free(notice->basis);
	comment_release(&notice->comment);
	free(notice->wanted.text);
	free(notice->wanted.status);
	free(notice->sent.text);
	free(notice->sent.status);
	free(notice);
}

static struct notice *notice_for(struct pull_reports *reports, unsigned number)
{
	owned(char) key = text_format("%010u", number);
	struct notice *notice = map_get(&reports->notices, key);

	if (!notice) {
		notice = xalloc(sizeof(*notice));
		notice->number = number;
		map_put(&reports->notices, key, notice);
	}
	return notice;
}

static bool needs_comment(const struct notice *notice)
{
	return !text_equal(notice->wanted.text, notice->sent.text);
}

static bool needs_status(const struct notice *notice)
{
	return notice->wanted.status && !text_equal(notice->wanted.status, notice->sent.status);
}

static void update_digests(struct notice *notice)
{
	const struct comment *comment = &notice->comment;
	owned(char) status = comment->state ? text_format("%s %s %s %s", notice->head,
							  comment->state, comment->description,
							  comment->url ? comment->url : "") :
					      NULL;

	text_move(&notice->wanted.text, digest_text(comment->text));
	text_move(&notice->wanted.status, status ? digest_text(status) : NULL);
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
		    bool owns_status, struct notice *notice)
{
	owned(char) basis = text_format("%s %s %d %d %s", review->pull.head, review->main,
					review->pull.may_run, owns_status,
					review->failure ? review->failure : "");

	if (review->proposal.previews.count == 0 && text_equal(basis, notice->basis))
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
	comment_release(&notice->comment);
	comment_compose(&facts, &notice->comment);
	if (!owns_status) {
		notice->comment.state = NULL;
		text_set(&notice->sent.status, NULL);
	}
	text_set(&notice->head, review->pull.head);
	text_move(&notice->basis, take(basis));
	update_digests(notice);
}

static bool has_stacks(const struct status_sources *sources, unsigned number)
{
	list_each (entry, ledger_records(sources->ledger))
		if (((const struct record *)entry->value)->release->terms.origin.number == number)
			return true;
	return false;
}

/* Returns whether a last comment is still to be sent, at once or after the previews have gone. */
static bool refresh_closed(const struct status_sources *sources, struct notice *notice)
{
	if (has_stacks(sources, notice->number))
		return true;
	comment_release(&notice->comment);
	comment_compose_closed(sources->setup->settings.host, &notice->comment);
	text_set(&notice->basis, NULL);
	update_digests(notice);
	notice->due = notice->commented && needs_comment(notice);
	return notice->due;
}

static void refresh_all(struct pull_reports *reports)
{
	const struct status_sources *sources = reports->sources;
	const struct map *reviews = reviews_all(tracker_reviews(sources->tracker));
	scoped(map) owners = { 0 };
	scoped(strings) finished = { 0 };

	choose_status_owners(reviews, &owners);
	list_each (entry, &reports->notices) {
		struct notice *notice = entry->value;

		notice->open = notice->due = false;
	}
	list_each (entry, reviews) {
		const struct review *review = entry->value;

		if (!review->pull.number)
			continue;

		struct notice *notice = notice_for(reports, review->pull.number);

		notice->open = true;
		/* A head that has yet to arrive is no fault of the pull request. */
		if (review_is_current(tracker_reviews(sources->tracker), review) &&
		    (!review->failure || !review->lacks_head)) {
			refresh(sources, review,
				map_get(&owners, review->pull.head) == &review->pull, notice);
			notice->due = needs_comment(notice) || needs_status(notice);
		}
	}
	list_each (entry, &reports->notices)
		if (!((struct notice *)entry->value)->open &&
		    !refresh_closed(sources, entry->value))
			strings_add(&finished, entry->key);
	list_each (key, &finished)
		notice_free(map_remove(&reports->notices, *key));
}

/* A notice that the forge keeps refusing comes last, so that it holds up no other. */
static int urgency(const struct notice *notice)
{
	if (notice->backoff.wait_ms)
		return 0;
	return notice->commented || !notice->comment.idle ? 2 : 1;
}

static struct backoff *shared_backoff(struct pull_reports *reports, const struct notice *notice)
{
	return notice->backoff.wait_ms ? &reports->retries : &reports->first_tries;
}

static int64_t wait_ms(struct pull_reports *reports, const struct notice *notice)
{
	return MAX(backoff_left_ms(shared_backoff(reports, notice)),
		   backoff_left_ms(&notice->backoff));
}

/* The most urgent of those that can be sent soonest; among equals, the newest pull request. */
static struct notice *choose(struct pull_reports *reports)
{
	struct notice *best = NULL;

	list_each (entry, &reports->notices) {
		struct notice *notice = entry->value;

		if (!notice->due)
			continue;

		int64_t later_ms = best ? wait_ms(reports, notice) - wait_ms(reports, best) : -1;

		if (later_ms < 0 || (later_ms == 0 && urgency(notice) >= urgency(best)))
			best = notice;
	}
	return best;
}

static void on_reported(const json_t *result UNUSED, struct error *failure, void *context)
{
	struct pull_reports *reports = context;
	struct notice *notice = take(reports->sending);

	/* After a failure, either part may or may not have arrived. */
	if (needs_comment(notice))
		text_set(&notice->sent.text, failure ? NULL : notice->wanted.text);
	if (needs_status(notice))
		text_set(&notice->sent.status, failure ? NULL : notice->wanted.status);
	if (failure) {
		backoff_fail(shared_backoff(reports, notice));
		backoff_fail(&notice->backoff);
		(void)error_wrap(failure, "cannot report on pull request %u", notice->number);
		loop_set_trouble(reports->loop, TROUBLE_REPORT, failure);
	} else {
		notice->backoff = reports->first_tries = reports->retries = (struct backoff){ 0 };
	}
	alarm_set(&reports->refresh, 0);
}

static void send_notice(struct pull_reports *reports, struct notice *notice)
{
	const struct comment *comment = &notice->comment;
	json_t *arguments = json_pack(
		"{sI so so sb so so so}", "number", (json_int_t)notice->number, "head",
		json_text(notice->head), "comment",
		json_text(needs_comment(notice) ? comment->text : NULL), "if_present",
		comment->idle, "state", json_text(needs_status(notice) ? comment->state : NULL),
		"description", json_text(comment->description), "url", json_text(comment->url));

	notice->commented = notice->commented || !comment->idle;
	reports->sending = notice;
	json_object_set_new(arguments, "host", json_text(reports->sources->setup->settings.host));
	forge_queue_send(reports->forge, FORGE_REPORT, arguments, on_reported, reports);
}

static bool is_failing(const struct pull_reports *reports)
{
	list_each (entry, &reports->notices) {
		const struct notice *notice = entry->value;

		if (notice->backoff.wait_ms)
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

	struct notice *next = choose(reports);

	if (next && wait_ms(reports, next) > 0)
		alarm_set(&reports->retry, wait_ms(reports, next));
	else if (next)
		send_notice(reports, next);
}

void pull_reports_pass(struct pull_reports *reports)
{
	const struct status_sources *sources = reports->sources;

	if (sources->setup->config->forge.kind == FORGE_NONE)
		return;
	/* Only previews recall a pull request that was closed while the reconciler was down. */
	list_each (entry, ledger_records(sources->ledger)) {
		const struct record *record = entry->value;

		if (record->release->terms.origin.number)
			notice_for(reports, record->release->terms.origin.number)->commented = true;
	}
	if (reports->gathering || !tracker_desired(sources->tracker) ||
	    !tracker_desired(sources->tracker)->knows_pulls)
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
	return reports;
}

void pull_reports_free(struct pull_reports *reports)
{
	map_release_with(&reports->notices, notice_free);
	alarm_release(&reports->refresh);
	alarm_release(&reports->retry);
	free(reports);
}
