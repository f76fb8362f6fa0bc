/*
 * Questions about a revision that a user names. Each lookup fetches every branch, without acting
 * on any, and has a reader find the commit. One for `paddock plan` goes on to make a forecast.
 */
#pragma once

#include "desired/combiner.h"
#include "desired/fetcher.h"
#include "desired/forecast.h"
#include "desired/repos.h"
#include "loop/reply.h"

struct lookups *lookups_new(const struct combiner *combiner, struct fetcher *fetcher,
			    struct repos *repos);
/* Whoever still waits is told that the reconciler is stopping. Free the fetcher straight after. */
void lookups_free(struct lookups *lookups);
/* Call it in each pass. */
void lookups_pass(struct lookups *lookups);

/* As tracker_resolve(), tracker_forecast() and tracker_finish_plan(). */
void lookups_resolve(struct lookups *lookups, const char *revision, struct reply reply);
void lookups_forecast(struct lookups *lookups, const char *revision, forecast_done *done,
		      void *context);
void lookups_finish_plan(struct lookups *lookups, json_t *plan, struct reply reply);
