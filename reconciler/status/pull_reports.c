#include "status/pull_reports.h"

#include "base/digest.h"
#include "base/text.h"

#include "desired/reviews.h"
#include "forge/comment.h"
#include "forge/queue.h"
#include "loop/backoff.h"
#include "status/status.h"

/* Passes come in bursts, and what lasts no longer than this is not worth a write. */
enum { GATHER_MS = 300 };

/* Digests of a comment's text and of its status; NULL for none. */
struct said {
	char *text, *status;
};

/* What one pull request should be told, and has been. */
struct notice {
	unsigned number;
	char *head;
	char *basis; /* what `comment` was composed from; NULL once the pull request is closed */
	struct comment comment;
	struct said wanted, sent;
	bool commented; /* there may be a comment of this host's */
	bool open, due; /* as of the last look */
	struct backoff backoff;
};

struct reporter {
	struct daemon *daemon;
	struct map notices; /* the number, as text -> struct notice */
	struct alarm look, retry;
	bool gathering;
	struct notice *sending; /* nothing about any notice changes while there is one */
	/* First tries wait apart, so that retries which keep failing do not delay them. */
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

static struct notice *notice_for(struct reporter *reporter, unsigned number)
{
	owned(char) key = text_format("%010u", number);
	struct notice *notice = map_get(&reporter->notices, key);

	if (!notice) {
		notice = xalloc(sizeof(*notice));
		notice->number = number;
		map_put(&reporter->notices, key, notice);
	}
	return notice;
}

static bool owes_text(const struct notice *notice)
{
	return !text_equal(notice->wanted.text, notice->sent.text);
}

static bool owes_status(const struct notice *notice)
{
	return notice->wanted.status && !text_equal(notice->wanted.status, notice->sent.status);
}

static void take_digests(struct notice *notice)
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

static json_t *observe_preview(const struct daemon *daemon, const struct review *review,
			       const struct release *wanted)
{
	const char *name = wanted->spec->name;
	const struct record *record = ledger_record(daemon->ledger, name);
	const struct release *declared = map_get(&tracker_desired(daemon->tracker)->releases, name);

	if (declared && !origin_equal(&declared->terms.origin, &wanted->terms.origin))
		return unstarted(name, PHASE_FAILED, "another stack has this name");

	owned(json) status = status_report(&daemon->status, name);
	json_t *preview = json_array_get(json_object_get(status, "stacks"), 0);

	if (!preview)
		return unstarted(name, PHASE_PROVISIONING, NULL);
	if (!record || !record_is_live(record))
		return json_incref(preview);

	/* By content: a push that leaves a stack as it is does not update it. */
	bool differs = !release_equal(record->release, wanted);
	/* Where the head cannot be used, the proposal holds the release that runs already. */
	bool kept = !text_equal(wanted->revision, review->pull.head);

	if (differs && !text_equal(record->refusal.digest, wanted->digest))
		json_object_set_new(preview, "outdated", json_true());
	else if (differs || kept)
		json_object_set_new(preview, "runs_earlier", json_true());
	return json_incref(preview);
}

/* A status belongs to a commit. Of pull requests that share one, the oldest that runs sets it. */
static bool speaks_for_head(const struct daemon *daemon, const struct pull *pull)
{
	list_each (entry, reviews_all(tracker_reviews(daemon->tracker))) {
		const struct pull *other = &((const struct review *)entry->value)->pull;

		if (text_equal(other->head, pull->head) &&
		    (other->may_run == pull->may_run ? other->number < pull->number :
						       other->may_run))
			return false;
	}
	return true;
}

static void refresh(const struct daemon *daemon, const struct review *review, struct notice *notice)
{
	bool speaks = speaks_for_head(daemon, &review->pull);
	owned(char) basis = text_format("%s %s %d %d %s", review->pull.head, review->main,
					review->pull.may_run, speaks,
					review->failure ? review->failure : "");

	if (review->proposal.previews.count == 0 && text_equal(basis, notice->basis))
		return;

	owned(json) previews = json_array();
	const struct findings findings = {
		.host = daemon->setup->settings.host,
		.pull = &review->pull,
		.proposal = &review->proposal,
		.plan = review->plan,
		.failure = review->failure,
		.previews = previews,
	};

	list_each (entry, &review->proposal.previews)
		json_array_append_new(previews, observe_preview(daemon, review, entry->value));
	comment_release(&notice->comment);
	comment_compose(&findings, &notice->comment);
	if (!speaks) {
		notice->comment.state = NULL;
		text_set(&notice->sent.status, NULL);
	}
	text_set(&notice->head, review->pull.head);
	text_move(&notice->basis, take(basis));
	take_digests(notice);
}

static bool has_stacks(const struct daemon *daemon, unsigned number)
{
	list_each (entry, ledger_records(daemon->ledger))
		if (((const struct record *)entry->value)->release->terms.origin.number == number)
			return true;
	return false;
}

/* Returns whether there is still something to say, now or once the previews have gone. */
static bool take_leave(const struct daemon *daemon, struct notice *notice)
{
	if (has_stacks(daemon, notice->number))
		return true;
	comment_release(&notice->comment);
	comment_compose_closed(daemon->setup->settings.host, &notice->comment);
	text_set(&notice->basis, NULL);
	take_digests(notice);
	notice->due = notice->commented && owes_text(notice);
	return notice->due;
}

static void refresh_all(struct reporter *reporter)
{
	const struct daemon *daemon = reporter->daemon;
	scoped(strings) finished = { 0 };

	list_each (entry, &reporter->notices) {
		struct notice *notice = entry->value;

		notice->open = notice->due = false;
	}
	list_each (entry, reviews_all(tracker_reviews(daemon->tracker))) {
		const struct review *review = entry->value;

		if (!review->pull.number)
			continue;

		struct notice *notice = notice_for(reporter, review->pull.number);

		notice->open = true;
		/* A head that has yet to arrive is no fault of the pull request. */
		if (review_is_current(tracker_reviews(daemon->tracker), review) &&
		    (!review->failure || !review->lacks_head)) {
			refresh(daemon, review, notice);
			notice->due = owes_text(notice) || owes_status(notice);
		}
	}
	list_each (entry, &reporter->notices)
		if (!((struct notice *)entry->value)->open && !take_leave(daemon, entry->value))
			strings_add(&finished, entry->key);
	list_each (key, &finished)
		notice_free(map_remove(&reporter->notices, *key));
}

/* One that the forge keeps refusing must not hold up the rest. */
static int urgency(const struct notice *notice)
{
	if (notice->backoff.wait_ms)
		return 0;
	return notice->commented || !notice->comment.idle ? 2 : 1;
}

static struct backoff *shared_backoff(struct reporter *reporter, const struct notice *notice)
{
	return notice->backoff.wait_ms ? &reporter->retries : &reporter->first_tries;
}

static int64_t wait_ms(struct reporter *reporter, const struct notice *notice)
{
	return MAX(backoff_left_ms(shared_backoff(reporter, notice)),
		   backoff_left_ms(&notice->backoff));
}

/* The most urgent of those that can be sent soonest; among equals, the newest pull request. */
static struct notice *choose(struct reporter *reporter)
{
	struct notice *best = NULL;

	list_each (entry, &reporter->notices) {
		struct notice *notice = entry->value;

		if (!notice->due)
			continue;

		int64_t later_ms = best ? wait_ms(reporter, notice) - wait_ms(reporter, best) : -1;

		if (later_ms < 0 || (later_ms == 0 && urgency(notice) >= urgency(best)))
			best = notice;
	}
	return best;
}

static void on_reported(const json_t *answer UNUSED, struct error *failure, void *context)
{
	struct reporter *reporter = context;
	struct notice *notice = take(reporter->sending);

	/* After a failure, either part may or may not have arrived. */
	if (owes_text(notice))
		text_set(&notice->sent.text, failure ? NULL : notice->wanted.text);
	if (owes_status(notice))
		text_set(&notice->sent.status, failure ? NULL : notice->wanted.status);
	if (failure) {
		backoff_fail(shared_backoff(reporter, notice));
		backoff_fail(&notice->backoff);
		(void)error_wrap(failure, "cannot report on pull request %u", notice->number);
		loop_set_trouble(reporter->daemon->loop, TROUBLE_REPORT, failure);
	} else {
		notice->backoff = reporter->first_tries = reporter->retries = (struct backoff){ 0 };
	}
	alarm_set(&reporter->look, 0);
}

static void send_notice(struct reporter *reporter, struct notice *notice)
{
	const struct comment *comment = &notice->comment;
	json_t *arguments = json_pack(
		"{sI so so sb so so so}", "number", (json_int_t)notice->number, "head",
		json_text(notice->head), "comment",
		json_text(owes_text(notice) ? comment->text : NULL), "if_present", comment->idle,
		"state", json_text(owes_status(notice) ? comment->state : NULL), "description",
		json_text(comment->description), "url", json_text(comment->url));

	notice->commented = notice->commented || !comment->idle;
	reporter->sending = notice;
	json_object_set_new(arguments, "host", json_text(reporter->daemon->setup->settings.host));
	forge_queue_send(reporter->daemon->forge, "report", arguments, on_reported, reporter);
}

static bool is_failing(const struct reporter *reporter)
{
	list_each (entry, &reporter->notices) {
		const struct notice *notice = entry->value;

		if (notice->backoff.wait_ms)
			return true;
	}
	return false;
}

static void on_look(void *context)
{
	struct reporter *reporter = context;

	reporter->gathering = false;
	if (reporter->sending)
		return;
	refresh_all(reporter);
	if (!is_failing(reporter))
		loop_set_trouble(reporter->daemon->loop, TROUBLE_REPORT, NULL);

	struct notice *next = choose(reporter);

	if (next && wait_ms(reporter, next) > 0)
		alarm_set(&reporter->retry, wait_ms(reporter, next));
	else if (next)
		send_notice(reporter, next);
}

void reporter_pass(struct reporter *reporter)
{
	const struct daemon *daemon = reporter->daemon;

	if (daemon->setup->config->forge.kind == FORGE_NONE)
		return;
	/* Of a pull request that was closed while the daemon was down, only its previews tell. */
	list_each (entry, ledger_records(daemon->ledger)) {
		const struct record *record = entry->value;

		if (record->release->terms.origin.number)
			notice_for(reporter, record->release->terms.origin.number)->commented =
				true;
	}
	if (reporter->gathering || !tracker_desired(daemon->tracker) ||
	    !tracker_desired(daemon->tracker)->knows_pulls)
		return;
	reporter->gathering = true;
	alarm_set(&reporter->look, GATHER_MS);
}

struct reporter *reporter_new(struct daemon *daemon)
{
	struct reporter *reporter = xalloc(sizeof(*reporter));

	reporter->daemon = daemon;
	alarm_init(&reporter->look, loop_events(daemon->loop), on_look, reporter);
	alarm_init(&reporter->retry, loop_events(daemon->loop), on_look, reporter);
	return reporter;
}

void reporter_free(struct reporter *reporter)
{
	map_release_with(&reporter->notices, notice_free);
	alarm_release(&reporter->look);
	alarm_release(&reporter->retry);
	free(reporter);
}
