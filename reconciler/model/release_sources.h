/* What the sources of a release were found to be. */
#pragma once

#include "base/map.h"

#define TRAILER_COMMITS "Paddock-Commits"

struct release_sources {
	struct pairs ids; /* source_key() -> repo_source_id() */
	/*
	 * ref_key() -> commit, for all that it takes from the host's `repos`. The ref of a
	 * submodule is the commit itself.
	 */
	struct pairs commits;
	/*
	 * Why a source in another repository cannot be used now, or NULL. Such a release is never
	 * run, so no record has one.
	 */
	char *obstacle;
	char *awaited; /* the repo that lacks a submodule's commit, if that is the obstacle */
};

void release_sources_extend(struct release_sources *sources, const struct release_sources *more);
bool release_sources_equal(const struct release_sources *a, const struct release_sources *b);
/* Adds the audit trailer that names the commits, unless there are none. */
void release_sources_trailers(const struct release_sources *sources, struct pairs *trailers);
void release_sources_release(struct release_sources *sources);
