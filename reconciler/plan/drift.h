/* Finds drift: what a record says should run, and does not. Stale observations show none. */
#pragma once

#include "model/observed.h"
#include "model/record.h"

/* Something of the service that should be up is not, and systemd will not bring it back. */
bool drift_in_service(const struct record *record, const struct service *service,
		      const struct observed *observed);
/* Such as "found stopped: api, worker", for the caller to free, or NULL without drift. */
char *drift_describe(const struct record *record, const struct observed *observed);
/* True if the stack runs as an earlier Paddock has started it, and so needs a restart. */
bool drift_has_outdated_sandbox(const struct record *record, const struct observed *observed);
