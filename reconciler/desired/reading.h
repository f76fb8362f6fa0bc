/* Reading what the last fetch brought. */
#pragma once

#include "daemon/daemon.h"
#include "model/pull.h"

/* Makes daemon->main what the followed branch declares now. A failure leaves it as it was. */
int reading_adopt(struct daemon *daemon, struct error *err);
/* The commit that a branch or revision names (NULL: the followed branch). */
int reading_resolve(const struct daemon *daemon, const char *revision, char **commit,
		    struct error *err);
/* Reads the commit, and gives its forecast_make(). */
int reading_explain(const struct daemon *daemon, const char *commit, const struct pulls *listed,
		    json_t **out, struct error *err);
