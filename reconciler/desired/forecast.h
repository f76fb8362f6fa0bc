/* What the planner would be given if a commit were the main branch. `paddock plan` shows that. */
#pragma once

#include "model/desired.h"
#include "model/pull.h"

struct combiner;

/* It lasts for the one call that it is passed to. */
struct forecast {
	const struct desired *desired;
	const struct map *records; /* with the holds that following that commit would place */
};

/* Exactly one of `forecast` and `failure` is NULL. */
typedef void forecast_done(const struct forecast *forecast, const struct error *failure,
			   void *context);

/*
 * Starts from what the loop's combiner knows, and changes nothing. `listed` is what the forge has
 * just said is open; with NULL, its last list counts. `done` is called once, later, and the job is
 * freed when it returns.
 */
struct forecast_job *forecast_start(const struct combiner *actual, const char *commit,
				    const struct pulls *listed, forecast_done *done, void *context);
/* Frees the job without calling `done`. Takes NULL. */
void forecast_job_free(struct forecast_job *job);
