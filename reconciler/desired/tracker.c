#include "desired/tracker.h"

#include "desired/fetcher.h"
#include "desired/holds.h"
#include "desired/readers.h"
#include "desired/requests.h"
#include "desired/reviews.h"
#include "desired/state.h"
#include "source/source.h"

const struct desired *tracker_desired(const struct tracker *tracker)
{
	return tracker->desired;
}

const struct desired *tracker_main(const struct tracker *tracker)
{
	return tracker->main;
}

int tracker_require_main(const struct tracker *tracker, struct error *err)
{
	if (tracker->desired)
		return 0;
	error_set(err, FAULT_PASSING, "the repository has not been read yet");
	return error_hint(err, "'paddock sync' waits for that, or says what is wrong");
}

bool tracker_is_current(const struct tracker *tracker)
{
	return reviews_are_current(tracker->reviews);
}

bool tracker_awaits_first_fetch(const struct tracker *tracker)
{
	return tracker->first_fetch.awaited;
}

const struct desired *tracker_last_fetched(const struct tracker *tracker)
{
	return tracker->first_fetch.before;
}

bool tracker_first_fetch_has_ended(const struct tracker *tracker)
{
	return first_fetch_has_ended(tracker);
}

void tracker_await_first_fetch(struct tracker *tracker, struct reply reply)
{
	first_fetch_wait(tracker, reply);
}

uint64_t tracker_fetch(struct tracker *tracker)
{
	return follower_request(tracker->follower);
}

bool tracker_has_fetched(const struct tracker *tracker, uint64_t ticket)
{
	return follower_has_served(tracker->follower, ticket);
}

void tracker_hurry(struct tracker *tracker)
{
	follower_hurry(tracker->follower);
}

void tracker_forecast(struct tracker *tracker, const char *revision, forecast_done *done,
		      void *context)
{
	follower_plan(tracker->follower, revision, done, context);
}

void tracker_resolve(struct tracker *tracker, const char *revision, struct reply reply)
{
	follower_resolve(tracker->follower, revision, reply);
}

int tracker_confirm(struct tracker *tracker, const struct strings *stacks, const char *revision,
		    const char *actor, struct error *err)
{
	return holds_confirm(tracker, stacks, revision, actor, err);
}

struct readers *tracker_readers(const struct tracker *tracker)
{
	return tracker->readers;
}

struct requests *tracker_requests(const struct tracker *tracker)
{
	return tracker->requests;
}

struct reviews *tracker_reviews(const struct tracker *tracker)
{
	return tracker->reviews;
}

void tracker_pass(struct tracker *tracker)
{
	first_fetch_pass(tracker);
	requests_pass(tracker->requests);
}

struct tracker *tracker_new(struct loop *loop, struct setup *setup, struct ledger *ledger,
			    struct forge_queue *forge)
{
	struct tracker *tracker = xalloc(sizeof(*tracker));

	*tracker = (struct tracker){ loop, setup, ledger, forge };
	tracker->readers = readers_new(loop_events(loop), setup);
	tracker->cache = source_cache_new();
	tracker->reviews = reviews_new(tracker);
	tracker->requests = requests_new(tracker);
	tracker->follower = follower_new(tracker);
	first_fetch_begin(tracker);
	return tracker;
}

void tracker_free(struct tracker *tracker)
{
	first_fetch_release(&tracker->first_fetch);
	follower_free(take(tracker->follower));
	requests_free(take(tracker->requests));
	reviews_free(take(tracker->reviews));
	desired_free(take(tracker->desired));
	desired_free(take(tracker->main));
	source_cache_free(take(tracker->cache));
	readers_free(tracker->readers);
	free(tracker);
}
