/* What the scheduler would do, for `paddock plan` and `paddock sweep --dry-run`. */
#pragma once

#include "scheduler/scheduler.h"

/* The plan_explain() of the next steps, if these were the desired state and the records. */
json_t *scheduler_explain(const struct scheduler *scheduler, const struct desired *desired,
			  const struct map *records);
/* What a sweep would do now, as {"operations": [{action, stack, summary}]}. */
int scheduler_explain_sweep(const struct scheduler *scheduler, json_t **out, struct error *err);
