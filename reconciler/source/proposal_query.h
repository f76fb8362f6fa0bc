/* What goes into reading one pull request. */
#pragma once

#include "model/pull.h"
#include "source/source.h"

struct proposal_query {
	const struct pull *pull;
	const struct desired *main;  /* the only source of limits */
	const struct config *config; /* its `path`, `limits` and `children` */
	const struct map *records;   /* a preview that has one stays on its basis */
	struct source_cache *cache;  /* not NULL */
};
