/* One round of questions to systemd about the units of some stacks, asked without waiting. */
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

/* With no names it asks about all stacks. NULL if the question could not be sent. */
struct unit_query *unit_query_start(struct host *host, const struct strings *stacks,
				    unit_query_handler *done, void *context);
/* Abandons the questions that are still open. */
void unit_query_free(struct unit_query *query);
DEFINE_OWNED(unit_query)
