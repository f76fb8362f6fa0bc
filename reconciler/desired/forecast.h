/* What the loop would do if a commit were the main branch: the answer to `paddock plan`. */
#pragma once

#include "daemon/daemon.h"
#include "model/pull.h"

/*
 * The plan_explain() for that reading, with the previews and the requests. It changes nothing.
 * `listed` is what the forge has just said is open; with NULL its last list counts.
 */
int forecast_make(const struct daemon *daemon, const struct desired *main,
		  const struct pulls *listed, json_t **out, struct error *err);
