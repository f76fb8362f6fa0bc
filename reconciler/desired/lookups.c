#include "desired/lookups.h"

#include <string.h>
#include <sys/queue.h>

#include "base/text.h"
#include "model/promotion.h"

struct lookup {
	LIST_ENTRY(lookup) link;
	const struct combiner *combiner;
	char *revision; /* NULL for the followed branch */
	struct reply reply;
	forecast_done *done; /* in place of `reply`; or NULL */
	void *context;

	uint64_t repos_ticket;
	bool awaits_repos; /* the main repository has been fetched */
	bool listed;	   /* the forge has answered, with these */
	struct pulls pulls;
	struct reader_call *call;
	struct forecast_job *forecast;
	json_t *plan; /* that waits for its histories; or NULL */
};

struct lookups {
	const struct combiner *combiner;
	struct fetcher *fetcher;
	struct repos *repos;
	LIST_HEAD(, lookup) all;
};

static void lookup_free(struct lookup *lookup)
{
	LIST_REMOVE(lookup, link);
	forecast_job_free(lookup->forecast);
	reader_call_cancel(lookup->call);
	pulls_release(&lookup->pulls);
	json_decref(lookup->plan);
	free(lookup->revision);
	free(lookup);
}

static void fail(struct lookup *lookup, const struct error *failure)
{
	if (lookup->done)
		lookup->done(NULL, failure, lookup->context);
	else
		reply_error(&lookup->reply, failure);
	lookup_free(lookup);
}

static void on_forecast(const struct forecast *forecast, const struct error *failure, void *context)
{
	struct lookup *lookup = context;

	lookup->forecast = NULL;
	lookup->done(forecast, failure, lookup->context);
	lookup_free(lookup);
}

static void on_resolved(const struct reader_reply *reply, void *context)
{
	struct lookup *lookup = context;
	const char *commit = json_get_text(reply->result, "commit");
	scoped(error) err = { 0 };

	lookup->call = NULL;
	if (reply->failure) {
		fail(lookup, reply->failure);
	} else if (!text_is_hex(commit) || strlen(commit) != strlen(PULL_HEAD_UNKNOWN)) {
		error_set(&err, FAULT_MISSING, "%s has no branch or commit '%s'",
			  lookup->combiner->context->setup->remote.shown_url, lookup->revision);
		error_hint(&err, "push it first, or %s",
			   lookup->done ? "use 'paddock plan --from REV' in a checkout" :
					  "for another repository, ask for 'source: {ref: REV}'");
		fail(lookup, &err);
	} else if (lookup->done) {
		lookup->forecast = forecast_start(lookup->combiner, commit,
						  lookup->listed ? &lookup->pulls : NULL,
						  on_forecast, lookup);
	} else {
		reply_result(&lookup->reply, json_pack("{ss}", "revision", commit));
		lookup_free(lookup);
	}
}

static void on_fetched(const struct pulls *listed, const struct error *failure, void *context)
{
	struct lookup *lookup = context;
	const struct tracker_context *parts = lookup->combiner->context;

	if (failure) {
		fail(lookup, failure);
		return;
	}
	lookup->listed = listed;
	for (size_t i = 0; listed && lookup->done && i < listed->count; i++)
		pull_copy(list_add(&lookup->pulls), &listed->items[i]);
	if (!lookup->revision || text_equal(lookup->revision, "HEAD"))
		text_set(&lookup->revision, parts->setup->settings.branch);
	lookup->awaits_repos = true;
	loop_wake(parts->loop);
}

static void resolve(struct lookup *lookup)
{
	const struct tracker_context *parts = lookup->combiner->context;

	lookup->awaits_repos = false;
	lookup->call = readers_send(parts->readers, lookup->done ? READER_PULLS : READER_REQUESTS,
				    "resolve",
				    json_pack("{so}", "revision", json_text(lookup->revision)),
				    on_resolved, lookup);
}

void lookups_pass(struct lookups *lookups)
{
	struct lookup *lookup = NULL;

	LIST_FOREACH(lookup, &lookups->all, link)
	if (lookup->awaits_repos && repos_have_served(lookups->repos, lookup->repos_ticket))
		resolve(lookup);
}

static struct lookup *start(struct lookups *lookups, const char *revision)
{
	struct lookup *lookup = xalloc(sizeof(*lookup));

	lookup->combiner = lookups->combiner;
	lookup->revision = text_copy(revision);
	lookup->repos_ticket = repos_request(lookups->repos);
	LIST_INSERT_HEAD(&lookups->all, lookup, link);
	fetcher_fetch_all(lookups->fetcher, on_fetched, lookup);
	return lookup;
}

void lookups_resolve(struct lookups *lookups, const char *revision, struct reply reply)
{
	start(lookups, revision)->reply = reply;
}

void lookups_forecast(struct lookups *lookups, const char *revision, forecast_done *done,
		      void *context)
{
	struct lookup *lookup = start(lookups, revision);

	lookup->done = done;
	lookup->context = context;
}

/* The plan is still of use without its commits. */
static void on_walked(const struct reader_reply *reply, void *context)
{
	struct lookup *lookup = context;

	lookup->call = NULL;
	promotions_set_histories(json_object_get(lookup->plan, "stacks"), reply->result,
				 reply->failure ? reply->failure->text : NULL);
	reply_result(&lookup->reply, take(lookup->plan));
	lookup_free(lookup);
}

void lookups_finish_plan(struct lookups *lookups, json_t *plan, struct reply reply)
{
	owned(json) ranges = promotions_list_ranges(json_object_get(plan, "stacks"));

	if (json_object_size(ranges) == 0) {
		reply_result(&reply, plan);
		return;
	}

	struct lookup *lookup = xalloc(sizeof(*lookup));

	*lookup = (struct lookup){ .combiner = lookups->combiner, .reply = reply, .plan = plan };
	LIST_INSERT_HEAD(&lookups->all, lookup, link);
	lookup->call = readers_send(lookups->combiner->context->readers, READER_PULLS, "ranges",
				    take(ranges), on_walked, lookup);
}

struct lookups *lookups_new(const struct combiner *combiner, struct fetcher *fetcher,
			    struct repos *repos)
{
	struct lookups *lookups = xalloc(sizeof(*lookups));

	*lookups = (struct lookups){ combiner, fetcher, repos };
	return lookups;
}

void lookups_free(struct lookups *lookups)
{
	const struct error stopping = { .text = "the reconciler is stopping" };

	for (struct lookup *lookup = LIST_FIRST(&lookups->all), *next; lookup; lookup = next) {
		next = LIST_NEXT(lookup, link);
		fail(lookup, &stopping);
	}
	free(lookups);
}
