/* The worker that shows a caller of the API what a run, or one of its turns, has changed. */
#pragma once

#include "base/json.h"

/* Takes {data_dir, from, to}, which are commits, and gives {patch, truncated}. It gives up root. */
int run_diff_handle(const json_t *arguments, json_t **result, struct error *err);
