/* The error for a `git fetch` or `git push` that ran as a subprocess and failed. */
#pragma once

#include "git/remote.h"
#include "worker/subprocess.h"

void remote_failure_explain(const struct subprocess_end *end, const struct remote *remote,
			    struct error *err);
