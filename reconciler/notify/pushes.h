/*
 * Remembers for each stack the push to one of the host's `repos` that brought its latest release,
 * so that a notification can name that commit in place of the main branch's.
 */
#pragma once

#include "model/record.h"

struct pushes {
	struct map by_stack;
};

/* Takes what is known of a stack now. Its record and what Git wants may each be NULL. */
void pushes_note(struct pushes *pushes, const char *stack, const struct record *record,
		 struct release *wanted);
/* The commit that brought a release. It is valid until the next pushes_note(). */
const char *pushes_commit_of(const struct pushes *pushes, const struct release *release);
void pushes_release(struct pushes *pushes);
