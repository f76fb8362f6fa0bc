#include "desired/reviews.h"

#include "base/clock.h"
#include "base/text.h"
#include "desired/pulls.h"
#include "desired/requests.h"
#include "desired/state.h"
#include "plan/between.h"
#include "source/proposal.h"

/* Hundreds may be out of date after one merge, and the loop must go on turning meanwhile. */
enum { SLICE_MS = 20 };

struct reviews {
	struct tracker *tracker;
	struct alarm work;
	struct map open;
	bool known; /* `open` has been a whole list */
};

const struct map *reviews_all(const struct reviews *reviews)
{
	return &reviews->open;
}

bool review_is_current(const struct reviews *reviews, const struct review *review)
{
	const struct desired *main = reviews->tracker->main;

	return main && text_equal(review->main, main->revision);
}

bool reviews_are_current(const struct reviews *reviews)
{
	list_each (entry, &reviews->open)
		if (!review_is_current(reviews, entry->value))
			return false;
	return true;
}

static void forget_findings(struct review *review)
{
	proposal_release(&review->proposal);
	json_decref(take(review->plan));
	text_set(&review->failure, NULL);
	text_set(&review->main, NULL);
}

static void review_free(struct review *review)
{
	forget_findings(review);
	pull_release(&review->pull);
	free(review);
}

static void work_out(const struct tracker *tracker, const struct desired *main,
		     struct review *review)
{
	const struct proposal_query query = {
		.pull = &review->pull,
		.main = main,
		.config = tracker->setup->config,
		.records = ledger_records(tracker->ledger),
		.cache = tracker->cache,
	};
	struct proposal *proposal = &review->proposal;
	scoped(error) err = { 0 };

	forget_findings(review);
	review->main = text_copy(main->revision);
	if (proposal_read(ledger_repo(tracker->ledger), &query, proposal, &err) < 0) {
		review->failure = take(err.text);
		review->lacks_head = !pulls_have_head(tracker, &review->pull);
	} else if (proposal->merged) {
		review->plan = plan_between(main, proposal->merged,
					    tracker->setup->config->keep_removed_s);
		desired_free(take(proposal->merged));
	}
}

/* Of two that want one name, the one that has it keeps it, and else the first. */
static bool may_have_name(const struct tracker *tracker, const struct desired *desired,
			  const struct release *preview)
{
	const struct record *record = ledger_record(tracker->ledger, preview->spec->name);

	return !map_get(&desired->releases, preview->spec->name) ||
	       (record && origin_equal(&record->release->terms.origin, &preview->terms.origin));
}

static void add_previews(const struct tracker *tracker, const struct review *review,
			 struct desired *desired)
{
	bool current = text_equal(review->main, desired->revision);

	if (!current || review->proposal.partial)
		strings_add(&desired->unsure, review->pull.key);
	if (!current)
		return;
	list_each (entry, &review->proposal.previews)
		if (may_have_name(tracker, desired, entry->value))
			release_free(
				map_put(&desired->releases, entry->key, release_ref(entry->value)));
}

/* The one way from a reading of the main branch to the whole desired state. */
static struct desired *compose(const struct tracker *tracker, const struct desired *main,
			       const struct map *open, bool known)
{
	struct desired *desired = desired_copy(main);

	desired->knows_pulls = known;
	list_each (entry, open)
		add_previews(tracker, entry->value, desired);
	requests_add_to(tracker->requests, main, desired);
	return desired;
}

void reviews_compose(const struct reviews *reviews)
{
	struct tracker *tracker = reviews->tracker;
	struct desired *desired = compose(tracker, tracker->main, &reviews->open, reviews->known);

	desired_free(tracker->desired);
	tracker->desired = desired;
	loop_wake(tracker->loop);
}

struct desired *reviews_foresee(const struct reviews *reviews, const struct desired *main,
				const struct pulls *open)
{
	scoped(map) all = { 0 };
	struct map made = { 0 };

	for (size_t i = 0; open && i < open->count; i++) {
		const struct pull *pull = &open->items[i];
		struct review *review = map_get(&reviews->open, pull->key);

		if (map_get(&all, pull->key))
			continue;
		if (!review || review->failure || !pull_equal(&review->pull, pull) ||
		    !text_equal(review->main, main->revision)) {
			review = xalloc(sizeof(*review));
			pull_copy(&review->pull, pull);
			work_out(reviews->tracker, main, review);
			map_put(&made, pull->key, review);
		}
		map_put(&all, pull->key, review);
	}

	struct desired *desired = compose(reviews->tracker, main, &all, open != NULL);

	map_release_with(&made, review_free);
	return desired;
}

static void on_work(void *context)
{
	struct reviews *reviews = context;
	int64_t until_ms = clock_monotonic_ms() + SLICE_MS;

	list_each (entry, &reviews->open) {
		if (review_is_current(reviews, entry->value))
			continue;
		if (clock_left_ms(until_ms) == 0) {
			alarm_set(&reviews->work, 0);
			return;
		}
		work_out(reviews->tracker, reviews->tracker->main, entry->value);
	}
	reviews_compose(reviews);
}

/* Returns whether anything differs from the list before. */
static bool replace_list(struct reviews *reviews, const struct pulls *open)
{
	struct map kept = { 0 };
	bool changed = !reviews->known;

	list_each (pull, open) {
		struct review *review = map_remove(&reviews->open, pull->key);

		if (map_get(&kept, pull->key))
			continue;
		if (!review)
			review = xalloc(sizeof(*review));
		if (review->failure || !pull_equal(&review->pull, pull)) {
			forget_findings(review);
			pull_release(&review->pull);
			pull_copy(&review->pull, pull);
			changed = true;
		}
		map_put(&kept, pull->key, review);
	}
	changed = changed || reviews->open.count > 0;
	map_release_with(&reviews->open, review_free);
	reviews->open = kept;
	reviews->known = true;
	return changed;
}

void reviews_update(struct reviews *reviews, const struct pulls *open)
{
	const struct tracker *tracker = reviews->tracker;
	bool changed = open && replace_list(reviews, open);

	if (!changed && tracker->desired &&
	    text_equal(tracker->desired->revision, tracker->main->revision))
		return;
	/* The main branch does not wait for the previews. */
	reviews_compose(reviews);
	if (!reviews_are_current(reviews))
		alarm_set(&reviews->work, 0);
}

struct reviews *reviews_new(struct tracker *tracker)
{
	struct reviews *reviews = xalloc(sizeof(*reviews));

	reviews->tracker = tracker;
	alarm_init(&reviews->work, loop_events(tracker->loop), on_work, reviews);
	return reviews;
}

void reviews_free(struct reviews *reviews)
{
	map_release_with(&reviews->open, review_free);
	alarm_release(&reviews->work);
	free(reviews);
}
