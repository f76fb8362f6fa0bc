/* What the loop would do if a commit were the main branch: the answer to `paddock plan`. */
#pragma once

#include "desired/state.h"
#include "model/pull.h"

/*
 * The plan_explain() for that reading, with the previews and the requests. It changes nothing.
 * `listed` is what the forge has just said is open; with NULL its last list counts.
 */
int forecast_make(const struct tracker *tracker, const struct desired *main,
		  const struct pulls *listed, forecast_done *done, void *context,
		  struct error *err);
