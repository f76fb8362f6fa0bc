/* Reading what the last fetch brought. */
#pragma once

#include "daemon/daemon.h"

/* Makes daemon->main what the followed branch declares now. A failure leaves it as it was. */
int reading_adopt(struct daemon *daemon, struct error *err);
/* The forecast_make() for a branch or commit (NULL: the followed branch). Changes nothing. */
int reading_explain(const struct daemon *daemon, const char *revision, json_t **out,
		    struct error *err);
