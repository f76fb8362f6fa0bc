#include "desired/tracker.h"

#include "daemon/daemon.h"
#include "desired/fetcher.h"
#include "desired/requests.h"
#include "desired/reviews.h"
#include "source/source.h"

struct tracker {
	struct daemon *daemon;
};

const struct desired *tracker_desired(const struct tracker *tracker)
{
	return tracker->daemon->desired;
}

const struct desired *tracker_main(const struct tracker *tracker)
{
	return tracker->daemon->main;
}

int tracker_require_main(const struct tracker *tracker, struct error *err)
{
	if (tracker->daemon->desired)
		return 0;
	error_set(err, FAULT_PASSING, "the repository has not been read yet");
	return error_hint(err, "'paddock sync' waits for that, or says what is wrong");
}

bool tracker_is_current(const struct tracker *tracker)
{
	return reviews_are_current(tracker->daemon->reviews);
}

bool tracker_awaits_first_fetch(const struct tracker *tracker)
{
	return tracker->daemon->first_fetch.awaited;
}

const struct desired *tracker_last_fetched(const struct tracker *tracker)
{
	return tracker->daemon->first_fetch.before;
}

bool tracker_first_fetch_has_ended(const struct tracker *tracker)
{
	return first_fetch_has_ended(tracker->daemon);
}

void tracker_await_first_fetch(struct tracker *tracker, struct reply reply)
{
	first_fetch_wait(tracker->daemon, reply);
}

uint64_t tracker_fetch(struct tracker *tracker)
{
	return follower_request(tracker->daemon->follower);
}

bool tracker_has_fetched(const struct tracker *tracker, uint64_t ticket)
{
	return follower_has_served(tracker->daemon->follower, ticket);
}

void tracker_hurry(struct tracker *tracker)
{
	follower_hurry(tracker->daemon->follower);
}

struct requests *tracker_requests(const struct tracker *tracker)
{
	return tracker->daemon->requests;
}

struct reviews *tracker_reviews(const struct tracker *tracker)
{
	return tracker->daemon->reviews;
}

void tracker_pass(struct tracker *tracker)
{
	first_fetch_pass(tracker->daemon);
	requests_pass(tracker->daemon->requests);
}

struct tracker *tracker_new(struct daemon *daemon)
{
	struct tracker *tracker = xalloc(sizeof(*tracker));

	tracker->daemon = daemon;
	daemon->cache = source_cache_new();
	daemon->reviews = reviews_new(daemon);
	daemon->requests = requests_new(daemon);
	daemon->follower = follower_new(daemon);
	first_fetch_begin(daemon);
	return tracker;
}

void tracker_free(struct tracker *tracker)
{
	first_fetch_release(&tracker->daemon->first_fetch);
	follower_free(take(tracker->daemon->follower));
	requests_free(take(tracker->daemon->requests));
	reviews_free(take(tracker->daemon->reviews));
	desired_free(take(tracker->daemon->desired));
	desired_free(take(tracker->daemon->main));
	source_cache_free(take(tracker->daemon->cache));
	free(tracker);
}
