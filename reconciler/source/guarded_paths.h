/* The paths that a run's personas may change, but whose change only a person may merge. */
#pragma once

#include "git/repo.h"
#include "model/run.h"

/* These hold what a forge runs with the repository's secrets, as soon as a branch is pushed. */
#define CI_DIRECTORIES ".github", ".gitea", ".forgejo"

/* Gives the first of the run's guarded paths in which two commits differ, borrowed; or NULL. */
int guarded_paths_find_changed(struct repo *repo, const struct run *run, const char *before,
			       const char *after, const char **path, struct error *err);
