/* The `source` key, of a stack or of a service. */
#pragma once

#include "spec/fields/field.h"
#include "spec/stack/definition.h"

#define SOURCE_DEFAULT_REF "main"

extern const struct type type_source;	  /* struct source */
extern const struct type type_repo_names; /* struct strings, sorted */

/* It points into a stack. */
struct sources {
	struct source_use {
		const struct source *source;
		const struct service *service; /* that names it; NULL for the stack itself */
	} * items;
	size_t count;
};

/* Adds the stack's source, and that of each service which has its own. */
void stack_sources(const struct stack *stack, struct sources *into);
void sources_release(struct sources *sources);
/* Adds the names of the `repos` that those sources are in, each once. */
void stack_source_repos(const struct stack *stack, struct strings *into);

/* NULL equals only NULL. */
bool source_equal(const struct source *a, const struct source *b);

/* The caller frees what the rest return. */

/*
 * Identifies the source within a release: its path, or "/REPO@REF:PATH" for another repository. No
 * path starts with a slash, so the two kinds cannot be confused.
 */
char *source_key(const struct source *source);
/* Whether that key is of the main repository, and so is a path. */
bool source_key_is_path(const char *key);
/* "REPO@REF". No repo has an @ in its name. */
char *ref_key(const char *repo, const char *ref);
/* The REPO of that. */
char *ref_key_repo(const char *key);
/* For messages: "'app'", or "'app' of api@main". */
char *source_describe(const struct source *source);
