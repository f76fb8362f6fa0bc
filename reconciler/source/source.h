/* Reads what a commit declares: its stacks, and the problems of its specs. */
#pragma once

#include "model/desired.h"
#include "source/commit_specs.h"
#include "spec/host/config.h"

/* A bad spec is a problem within the result. Only a failure to read is an error. */
int source_read_commit(struct repo *repo, const struct source_query *query, struct desired **out,
		       struct error *err);
