/*
 * For `paddock validate`: a Dockerfile that its source lacks, which would fail the build. What lies
 * in another repository or behind a link is not judged.
 */
#pragma once

#include "git/repo.h"
#include "model/desired.h"
#include "source/spec_file.h"

/* Where the sources are: in a commit of `repo`, or if that is NULL, below the directory `top`. */
struct source_place {
	struct repo *repo;
	const char *commit, *top;
};

/* Adds a problem for each such stack of the file, and takes its releases out of `desired`. */
void dockerfile_check(const struct spec_file *file, const struct source_place *place,
		      struct desired *desired);
