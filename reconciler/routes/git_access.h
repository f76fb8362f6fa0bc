/* Who may learn what Git has beyond their own stacks. */
#pragma once

#include "routes/caller.h"

/*
 * An administrator, or a person, who can read the repository on its forge anyway. Only these are
 * told where that is, and how the trail moves.
 */
static inline bool caller_reads_git(const struct caller *caller)
{
	return caller->admin || caller->person != PERSON_NONE;
}
