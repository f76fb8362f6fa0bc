/*
 * Keeps the desired state current. It follows the main branch, its open pull requests, the
 * host's `repos` and the requests in the ledger, and makes one `struct desired` of them. It reads
 * none of these itself: the processes of desired/readers.h do, and the loop goes on meanwhile.
 */
#pragma once

#include "desired/forecast.h"
#include "ledger/ledger.h"
#include "ledger/setup.h"
#include "loop/loop.h"
#include "loop/reply.h"
#include "model/desired.h"

struct forge_queue;

/* Starts the first fetch. */
struct tracker *tracker_new(struct loop *loop, struct setup *setup, struct ledger *ledger,
			    struct forge_queue *forge);
void tracker_free(struct tracker *tracker);
/* Call it in each pass, before anything is planned. */
void tracker_pass(struct tracker *tracker);

/* The main branch's stacks, the previews and the requested stacks; NULL until Git has been read. */
const struct desired *tracker_desired(const struct tracker *tracker);
/* What the main branch alone declares; NULL until Git has been read. */
const struct desired *tracker_main(const struct tracker *tracker);
/* Changes whenever what the main branch declares may have; NULL until Git has been read. */
const char *tracker_reading_id(const struct tracker *tracker);
/* Fails until Git has been read. */
int tracker_require_main(const struct tracker *tracker, struct error *err);
/* No reader is at work on a pull request or a request that bears on tracker_desired(). */
bool tracker_is_current(const struct tracker *tracker);

/* The reconciler has just started, and starts no stack until its first fetch ends or is late. */
bool tracker_awaits_first_fetch(const struct tracker *tracker);
/* Once that fetch has failed or is late: what the last fetched commit declares, or NULL. */
const struct desired *tracker_last_fetched(const struct tracker *tracker);
/* The main branch has been read and each request decided, or the attempt has failed. */
bool tracker_first_fetch_has_ended(const struct tracker *tracker);
/* Answers with an empty result once it has ended, or with an error if the reconciler stops. */
void tracker_await_first_fetch(struct tracker *tracker, struct reply reply);

struct fetch_ticket {
	uint64_t main, repos;
};

/* Asks for a fetch of every repository that starts no earlier than now. */
struct fetch_ticket tracker_fetch(struct tracker *tracker);
/* That fetch has ended, well or not, and the main branch that it brought has been read. */
bool tracker_has_fetched(const struct tracker *tracker, struct fetch_ticket ticket);
/*
 * On news of a push to OWNER/NAME: asks for a quicker fetch, which leaves out the remote's copy of
 * the trail. With NULL or an unknown name, it is of every repository.
 */
void tracker_hurry(struct tracker *tracker, const char *full_name);

/*
 * For `paddock plan`: fetches every branch without acting on any, and makes the forecast for a
 * revision (NULL: the followed branch). `done` is called once, at the latest by tracker_free().
 */
void tracker_forecast(struct tracker *tracker, const char *revision, forecast_done *done,
		      void *context);
/* The same fetch, after which it replies with {revision}, the id of that commit. */
void tracker_resolve(struct tracker *tracker, const char *revision, struct reply reply);
/* Takes a plan_explain(), has a reader add the commits of its promotions, and replies with it. */
void tracker_finish_plan(struct tracker *tracker, json_t *plan, struct reply reply);

/* Confirms all of the held removals or none. `revision`, unless NULL, must start main's commit. */
int tracker_confirm(struct tracker *tracker, const struct strings *stacks, const char *revision,
		    const char *actor, struct error *err);

/* The parts that others use. Each has its functions in the header of that name. */
struct readers *tracker_readers(const struct tracker *tracker);
struct repos *tracker_repos(const struct tracker *tracker);
struct requests *tracker_requests(const struct tracker *tracker);
struct reviews *tracker_reviews(const struct tracker *tracker);
struct submissions *tracker_submissions(const struct tracker *tracker);
