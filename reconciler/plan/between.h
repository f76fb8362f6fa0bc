/* Plans the step from one commit to another, as if every stack of the first were ready. */
#pragma once

#include "model/desired.h"

/* Returns what plan_explain() does. */
json_t *plan_between(const struct desired *before, const struct desired *after,
		     int64_t keep_removed_s);
