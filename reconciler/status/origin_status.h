/* The part of a stack's status that tells where it was declared, and where people can see it. */
#pragma once

#include "forge/repo_page.h"
#include "status/sources.h"

/* What the URLs of all stacks start with. It is worked out once for a whole status. */
struct origin_pages {
	struct repo_page main;
	char *console; /* or NULL */
};

struct origin_pages origin_pages_of(const struct setup *setup);
void origin_pages_release(struct origin_pages *pages);

/* Adds its members to the status of the stack that has, or is to have, that release. */
void origin_status_add(const struct status_sources *sources, const struct origin_pages *pages,
		       const struct release *release, json_t *stack);
/* A new reference to that status, for a caller who may not learn where the repository is. */
json_t *origin_status_without_forge(json_t *stack);
