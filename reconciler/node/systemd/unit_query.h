/*
 * One asynchronous query to systemd for the state of the units of some stacks. observer.h runs
 * these.
 */
#pragma once

#include "base/strings.h"
#include "model/observed.h"
#include "node/systemd/host.h"

struct unit_query;

/*
 * Called once, and may free the query. `stacks` maps names to a struct observed_stack, and the
 * handler may take entries out of it. It is NULL if systemd did not answer everything.
 */
typedef void unit_query_handler(struct map *stacks, void *context);

/* With no names it asks about all stacks. Returns NULL if the query could not be sent. */
struct unit_query *unit_query_start(struct host *host, const struct strings *stacks,
				    unit_query_handler *done, void *context);
/* Cancels the calls that have had no answer. */
void unit_query_free(struct unit_query *query);
DEFINE_OWNED(unit_query)
