/*
 * The main branch, for a reader that judges pull requests or requests against it.
 *
 * Such a reader reads the commit for itself, which spares the reconciler sending every spec. What
 * the commit declares also depends on the host's past, so the reconciler sends a summary of its
 * own reading, and the reader makes its reading agree with that.
 */
#pragma once

#include "git/repo.h"
#include "model/desired.h"

/* For the reconciler: the commits, the file of each stack that it accepted, and the problems. */
json_t *baseline_summarize(const struct desired *main);

/* For the reader. The result is valid until the next call, which reuses it if it can. */
int baseline_read(struct repo *repo, const json_t *summary, const struct desired **main,
		  struct error *err);
