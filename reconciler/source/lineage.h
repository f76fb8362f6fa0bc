/*
 * The documents that a stack extends. A problem in text from one of them is first reported at the
 * stack's `extends`, and then either stays there or is moved to where that text is written.
 */
#pragma once

#include "spec/yaml/problem.h"

/* Nearest first, so that `inherited_at.depth` counts from 1 in it. Empty without `extends`. */
struct lineage {
	struct base {
		char *name;
		char *file;
		unsigned line;
	} * items;
	size_t count;
};

void lineage_release(struct lineage *lineage);

/* For a mistake that a base makes by itself: moves it to the base's line, if it is inherited. */
void lineage_blame_base(const struct lineage *lineage, const char *stack, struct problem *problem);
/* For a mistake that only the merge makes: it stays, and its hint names the base. */
void lineage_name_base(const struct lineage *lineage, struct problem *problem);
