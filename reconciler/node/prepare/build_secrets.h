/* The secrets of a build: their values, and the search for them in what the build has made. */
#pragma once

#include "node/prepare/work.h"

/* Adds name -> value for each of the build's secrets that has a value. */
int build_secrets_read(struct work *work, const struct build *build, struct pairs *secrets,
		       struct error *err);

/*
 * Searches the contents of the files below `top`, or below its paths `only` unless that is NULL.
 * Sets `found` to the name of a secret whose value is in one, and otherwise leaves it. This catches
 * a mistake, and not a build that hides a value on purpose.
 */
int build_secrets_search(const struct pairs *secrets, const char *top, const struct strings *only,
			 const char **found, struct error *err);
