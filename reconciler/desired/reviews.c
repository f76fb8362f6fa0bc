#include "desired/reviews.h"

#include "base/text.h"
#include "desired/due_order.h"
#include "desired/pull_refs.h"
#include "desired/vetting.h"
#include "reader/releases.h"
#include "reader/review.h"

/* The one review that a reader is working on. */
struct job {
	struct reviews *reviews;
	struct review *review; /* NULL while there is none */
	struct reading *main;
	bool skips_head;
	struct reader_call *call;
};

struct reviews {
	const struct tracker_context *context;
	void (*changed)(void *context);
	void *changed_context;
	struct reading *main; /* NULL until reviews_update() */
	struct map open;
	bool listed;		     /* `open` has been given the main repository's whole list */
	struct strings listed_repos; /* the `repos` of which the same holds */
	bool paused;
	struct job approved, unapproved;
};

const struct map *reviews_all(const struct reviews *reviews)
{
	return &reviews->open;
}

bool review_is_current(const struct reviews *reviews, const struct review *review)
{
	return reviews->main && text_equal(review->main, reviews->main->id);
}

bool reviews_are_current(const struct reviews *reviews)
{
	list_each (entry, &reviews->open) {
		const struct review *review = entry->value;

		if (review->pull.may_run && !review_is_current(reviews, review))
			return false;
	}
	return true;
}

/* The previews stay, so that the reader need not send those again that it finds unchanged. */
static void make_due(struct review *review)
{
	text_set(&review->main, NULL);
	text_set(&review->failure, NULL);
	review->fails_again = review->lacks_head = false;
}

static void forget_findings(struct review *review)
{
	proposal_release(&review->proposal);
	json_decref(take(review->plan));
	json_decref(take(review->digests));
}

static void review_free(struct review *review)
{
	make_due(review);
	forget_findings(review);
	pull_release(&review->pull);
	free(review->overrun_reason);
	free(review);
}

static struct job *job_for(struct reviews *reviews, const struct review *review)
{
	return review->pull.may_run ? &reviews->approved : &reviews->unapproved;
}

static void job_end(struct job *job)
{
	reader_call_cancel(take(job->call));
	reading_free(take(job->main));
	job->review = NULL;
}

static void cancel_job(struct reviews *reviews, const struct review *review)
{
	struct job *job = job_for(reviews, review);

	if (job->review == review)
		job_end(job);
}

static int take_findings(const struct job *job, const json_t *result, struct error *err)
{
	struct review *review = job->review;
	json_t *plan = json_object_get(result, "plan");
	scoped(proposal) proposal = { 0 };
	owned(json) digests = NULL;

	if (review_decode(result, &review->proposal.previews, &proposal, &digests, err) < 0 ||
	    vet_previews(&proposal.previews, &review->pull, job->main->declared,
			 job->reviews->context->setup->config, err) < 0)
		return -1;
	forget_findings(review);
	review->proposal = proposal;
	proposal = (struct proposal){ 0 };
	review->digests = take(digests);
	review->plan = json_is_object(plan) ? json_incref(plan) : NULL;
	review->fails_again = json_get_flag(result, "fails_again");
	text_set(&review->failure, json_get_text(result, "failure"));
	return 0;
}

/* Its running previews are left as they are. The planner still keeps them within their limits. */
static void take_failure(struct review *review, const struct error *failure)
{
	forget_findings(review);
	review->proposal.partial = review->pull.may_run;
	text_set(&review->failure, failure->text);
}

static void take_reply(const struct job *job, const struct reader_reply *reply)
{
	struct review *review = job->review;
	scoped(error) err = { 0 };

	/* The review stays due, and start_job() has it made again without the head. */
	if (reply->overran && !job->skips_head) {
		text_set(&review->overrun_reason, reply->failure->text);
		overrun_note(&review->overrun);
		return;
	}
	if (reply->failure)
		take_failure(review, reply->failure);
	else if (take_findings(job, reply->result, &err) < 0)
		take_failure(review, &err);
	if (job->skips_head)
		text_set(&review->failure, review->overrun_reason);
	text_set(&review->main, job->main->id);
}

static void start_jobs(struct reviews *reviews);

static void on_reply(const struct reader_reply *reply, void *context)
{
	struct job *job = context;
	struct reviews *reviews = job->reviews;

	job->call = NULL;
	take_reply(job, reply);
	job_end(job);
	start_jobs(reviews);
	reviews->changed(reviews->changed_context);
}

/*
 * If the head has lately taken the reader past its bounds, PULL_HEAD_UNKNOWN is sent in its place.
 * The reader then only lists the previews that run, so that the main branch can still end them.
 */
static void start_job(struct job *job, struct review *review)
{
	const struct tracker_context *context = job->reviews->context;
	char unknown[] = PULL_HEAD_UNKNOWN;
	struct pull pull = review->pull;

	make_due(review);
	review->lacks_head = !pull_refs_have_head(context, &pull);
	job->review = review;
	job->main = reading_ref(job->reviews->main);
	job->skips_head = overrun_is_recent(&review->overrun);
	if (job->skips_head)
		pull.head = unknown;
	job->call = readers_send(context->readers, pull.may_run ? READER_PULLS : READER_UNAPPROVED,
				 "review",
				 review_arguments(&pull, reading_baseline(job->main),
						  ledger_records(context->ledger), review->digests),
				 on_reply, job);
}

static void start_next(struct reviews *reviews, struct job *job)
{
	scoped(map) due = { 0 };

	if (job->review || reviews->paused)
		return;
	list_each (entry, &reviews->open)
		if (job_for(reviews, entry->value) == job &&
		    !review_is_current(reviews, entry->value))
			map_put(&due, entry->key, entry->value);

	struct review *waiting = due_order_first_waiting(reviews->context->ledger, &due);

	if (due.count > 0)
		start_job(job, waiting ? waiting : due.items[0].value);
}

static void start_jobs(struct reviews *reviews)
{
	start_next(reviews, &reviews->approved);
	start_next(reviews, &reviews->unapproved);
}

void reviews_set_paused(struct reviews *reviews, bool paused)
{
	reviews->paused = paused;
}

void reviews_forget_due_heads(struct reviews *reviews)
{
	list_each (entry, &reviews->open) {
		struct review *review = entry->value;

		if (review->pull.repo || review_is_current(reviews, review))
			continue;
		cancel_job(reviews, review);
		text_set(&review->pull.head, PULL_HEAD_UNKNOWN);
	}
}

void reviews_update(struct reviews *reviews, struct reading *main)
{
	owned(reading) before = reviews->main;

	reviews->main = reading_ref(main);
	start_jobs(reviews);
}

static bool is_worth_retrying(const struct review *review)
{
	return review->lacks_head ||
	       (review->failure && !review->fails_again && !overrun_is_recent(&review->overrun));
}

/* Returns whether the review has become due. */
static bool set_pull(struct reviews *reviews, struct review *review, const struct pull *pull)
{
	bool moved = !pull_equal(&review->pull, pull);

	text_set(&review->pull.title, pull->title);
	if (!moved && !is_worth_retrying(review))
		return false;
	cancel_job(reviews, review);
	make_due(review);
	pull_release(&review->pull);
	pull_copy(&review->pull, pull);
	if (moved)
		review->overrun = (struct overrun){ 0 };
	return true;
}

/* Replaces the pull requests of one repository. Returns whether anything has changed. */
static bool replace_open(struct reviews *reviews, const char *repo, const struct pulls *open)
{
	struct map kept = { 0 };
	bool changed = false;

	list_each (pull, open) {
		if (map_get(&kept, pull->key))
			continue;

		struct review *review = map_remove(&reviews->open, pull->key);

		if (!review)
			review = xalloc(sizeof(*review));
		changed |= set_pull(reviews, review, pull);
		map_put(&kept, pull->key, review);
	}
	list_each (entry, &reviews->open) {
		struct review *review = entry->value;

		if (!text_equal(review->pull.repo, repo)) {
			map_put(&kept, entry->key, review);
			continue;
		}
		cancel_job(reviews, review);
		review_free(review);
		changed = true;
	}
	map_release(&reviews->open);
	reviews->open = kept;
	return changed;
}

void reviews_set_open(struct reviews *reviews, const struct pulls *open)
{
	replace_open(reviews, NULL, open);
	reviews->listed = true;
}

bool reviews_set_open_in(struct reviews *reviews, const char *repo, const struct pulls *open)
{
	bool is_first = !strings_contain(&reviews->listed_repos, repo);

	if (is_first)
		strings_add(&reviews->listed_repos, repo);
	return replace_open(reviews, repo, open) || is_first;
}

/* Of two previews that want one name, the one that has it keeps it, and else the first. */
static bool may_have_name(const struct ledger *ledger, const struct desired *desired,
			  const struct release *preview)
{
	const struct record *record = ledger_record(ledger, preview->spec->name);

	return !map_get(&desired->releases, preview->spec->name) ||
	       (record && origin_equal(&record->release->terms.origin, &preview->terms.origin));
}

static void add_previews(const struct reviews *reviews, const struct review *review,
			 struct desired *desired)
{
	bool current = review_is_current(reviews, review);

	if (!current || review->proposal.partial)
		strings_add(&desired->unsure, review->pull.key);
	if (!current)
		return;
	list_each (entry, &review->proposal.previews)
		if (may_have_name(reviews->context->ledger, desired, entry->value))
			release_free(
				map_put(&desired->releases, entry->key, release_ref(entry->value)));
}

void reviews_add_to(const struct reviews *reviews, struct desired *desired)
{
	const struct tracker_context *context = reviews->context;

	desired->knows_pulls = reviews->listed;
	strings_extend(&desired->listed_repos, &reviews->listed_repos);
	/* A repo that has been taken out of the host's file has no pull requests. */
	list_each (entry, ledger_records(context->ledger)) {
		const char *repo =
			((const struct record *)entry->value)->release->terms.origin.repo;

		if (repo && !map_get(&context->setup->repos, repo))
			strings_add(&desired->listed_repos, repo);
	}
	list_each (entry, &reviews->open)
		if (((const struct review *)entry->value)->pull.may_run)
			add_previews(reviews, entry->value, desired);
}

/* Only what bears on the desired state is copied. */
static struct review *review_copy(const struct review *review)
{
	struct review *copy = xalloc(sizeof(*copy));

	*copy = (struct review){ .main = text_copy(review->main),
				 .proposal.partial = review->proposal.partial,
				 .failure = text_copy(review->failure),
				 .digests = json_incref(review->digests),
				 .fails_again = review->fails_again,
				 .overrun_reason = text_copy(review->overrun_reason),
				 .overrun = review->overrun };
	pull_copy(&copy->pull, &review->pull);
	releases_extend(&copy->proposal.previews, &review->proposal.previews);
	return copy;
}

void reviews_copy_from(struct reviews *reviews, const struct reviews *other)
{
	list_each (entry, &other->open)
		map_put(&reviews->open, entry->key, review_copy(entry->value));
	reviews->listed = other->listed;
	strings_extend(&reviews->listed_repos, &other->listed_repos);
}

struct reviews *reviews_new(const struct tracker_context *context, void (*changed)(void *context),
			    void *changed_context)
{
	struct reviews *reviews = xalloc(sizeof(*reviews));

	*reviews = (struct reviews){ context, changed, changed_context, .approved = { reviews },
				     .unapproved = { reviews } };
	return reviews;
}

void reviews_free(struct reviews *reviews)
{
	job_end(&reviews->approved);
	job_end(&reviews->unapproved);
	map_release_with(&reviews->open, review_free);
	strings_release(&reviews->listed_repos);
	reading_free(reviews->main);
	free(reviews);
}
