/* What the loop would do if a commit were the main branch: the answer to `paddock plan`. */
#pragma once

#include "daemon/daemon.h"

/* The plan_explain() for that reading, with the previews and the requests. It changes nothing. */
int forecast_make(const struct daemon *daemon, const struct desired *main, json_t **out,
		  struct error *err);
