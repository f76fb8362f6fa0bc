/* Reading what the last fetch brought. */
#pragma once

#include "desired/state.h"
#include "model/pull.h"

/* Makes tracker->main what the followed branch declares now. A failure leaves it as it was. */
int reading_adopt(struct tracker *tracker, struct error *err);
/* The commit that a branch or revision names (NULL: the followed branch). */
int reading_resolve(const struct tracker *tracker, const char *revision, char **commit,
		    struct error *err);
/* Reads the commit, and gives its forecast_make(). */
int reading_explain(const struct tracker *tracker, const char *commit, const struct pulls *listed,
		    forecast_done *done, void *context, struct error *err);
