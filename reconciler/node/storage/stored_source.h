/* One source of a release, opened in the mirrors of the data directory. */
#pragma once

#include "git/repo_source.h"
#include "model/release.h"

/* It points into the release and into itself, so it cannot be moved. */
struct stored_source {
	struct repo *repo; /* that has the source's commit */
	struct repo_source source;

	/* The rest is only for stored_source.c. */
	const struct release *release;
	struct repo *main;
	char *lfs_objects;
};

/* For the source that a service (NULL: the stack itself) sees. It must have one. */
int stored_source_open(const char *data_dir, const struct release *release,
		       const struct service *service, struct stored_source *stored,
		       struct error *err);
void stored_source_release(struct stored_source *stored);
