/* The commit that a release stands for. */
#pragma once

#include "model/release.h"

/*
 * For a preview, the head of its pull request. That is its `revision` only if the pull request is
 * on the main repository. For any other release, its `revision`.
 */
static inline const char *release_head(const struct release *release)
{
	return release->terms.origin.head ? release->terms.origin.head : release->revision;
}
