/*
 * A forecast takes three steps, and each waits for a reader: the commit is read, the pull requests
 * that it would merge are set aside, and a copy of the loop's combiner works out the rest.
 */
#include "desired/forecast.h"

#include "base/text.h"
#include "desired/combiner.h"
#include "desired/holds.h"
#include "desired/pull_refs.h"
#include "desired/unmerged.h"

struct forecast_job {
	const struct combiner *actual;
	forecast_done *done;
	void *context;
	struct pulls from_forge;
	bool knows_pulls;

	char *ancestor; /* the main branch's commit when the job began, or NULL */
	struct reading_job *reading_job;
	struct reading *reading;
	bool follows;
	struct unmerged_search *search;
	struct combiner *combiner;
};

void forecast_job_free(struct forecast_job *job)
{
	if (!job)
		return;
	combiner_free(job->combiner);
	unmerged_search_free(job->search);
	reading_free(job->reading);
	reading_job_free(job->reading_job);
	pulls_release(&job->from_forge);
	free(job->ancestor);
	free(job);
}

static void fail(struct forecast_job *job, const struct error *failure)
{
	job->done(NULL, failure, job->context);
	forecast_job_free(job);
}

static void on_combined(void *context)
{
	struct forecast_job *job = context;
	struct map records = { 0 };

	holds_preview(job->actual->context->ledger, job->reading->declared, job->ancestor,
		      job->follows, &records);
	job->done(&(struct forecast){ job->combiner->desired, &records }, NULL, job->context);
	map_release_with(&records, record_free);
	forecast_job_free(job);
}

/* `open` is NULL if nobody knows which pull requests are. */
static void combine(struct forecast_job *job, const struct pulls *open)
{
	const struct reading *main = job->actual->main;
	bool is_main = main && text_equal(main->id, job->reading->id);

	job->combiner = combiner_copy(job->actual, on_combined, job);
	if (open)
		reviews_set_open(job->combiner->reviews, open);
	decisions_retry(job->combiner->decisions);
	/* The loop acts on its own reading of its commit, which was made with earlier records. */
	combiner_set_main(job->combiner, is_main ? job->actual->main : job->reading);
	if (combiner_is_current(job->combiner))
		on_combined(job);
}

static void on_searched(const struct pulls *open, struct error *failure, void *context)
{
	if (failure)
		fail(context, failure);
	else
		combine(context, open);
}

static void find_open(struct forecast_job *job)
{
	const struct tracker_context *context = job->actual->context;
	const char *commit = job->reading->declared->revision;
	bool has_forge = context->setup->config->forge.kind != FORGE_NONE;
	scoped(pulls) branches = { 0 };
	scoped(error) err = { 0 };

	if (has_forge && (!job->knows_pulls || text_equal(commit, job->ancestor))) {
		combine(job, job->knows_pulls ? &job->from_forge : NULL);
	} else if (!has_forge &&
		   pull_refs_list_branches(ledger_repo(context->ledger), &branches, &err) < 0) {
		fail(job, &err);
	} else {
		job->search = unmerged_search_new(context, on_searched, job);
		unmerged_search_start(job->search, commit,
				      has_forge ? &job->from_forge : &branches);
	}
}

static void on_read(struct reading *reading, bool follows, struct error *failure, void *context)
{
	struct forecast_job *job = context;

	job->reading_job = NULL;
	job->reading = reading_ref(reading);
	job->follows = follows;
	if (failure)
		fail(job, failure);
	else
		find_open(job);
}

/*
 * One that may not run has no preview, so the forecast need not wait for its review. Those of the
 * host's `repos` stay as the loop has them, since no commit of the main repository merges one.
 */
static void add_if_it_may_run(struct pulls *pulls, const struct pull *pull)
{
	if (pull->may_run && !pull->repo)
		pull_copy(list_add(pulls), pull);
}

struct forecast_job *forecast_start(const struct combiner *actual, const char *commit,
				    const struct pulls *listed, forecast_done *done, void *context)
{
	struct forecast_job *job = xalloc(sizeof(*job));

	*job = (struct forecast_job){ actual, done, context };
	job->knows_pulls = listed || (actual->desired && actual->desired->knows_pulls);
	if (listed)
		list_each (pull, listed)
			add_if_it_may_run(&job->from_forge, pull);
	else
		list_each (entry, reviews_all(actual->reviews))
			add_if_it_may_run(&job->from_forge, &((struct review *)entry->value)->pull);
	job->ancestor = actual->main ? text_copy(actual->main->declared->revision) : NULL;
	job->reading_job = reading_start(
		actual->context, &(struct reading_order){ READER_PULLS, commit, actual->main,
							  job->ancestor, on_read, job });
	return job;
}
