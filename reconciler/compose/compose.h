/*
 * From a Compose file to a stack's file. The stack is always valid, and whatever is not in it
 * is in the notes. No variable's value is read from anywhere, since the result goes into Git.
 */
#pragma once

#include "base/buffer.h"
#include "spec/yaml/problem.h"

enum compose_path {
	COMPOSE_PATH_FILE,
	COMPOSE_PATH_DIRECTORY,
	COMPOSE_PATH_ABSENT,  /* or ignored by Git, so that no commit will have it */
	COMPOSE_PATH_FOREIGN, /* what no source can hold, such as a link or a submodule */
};

struct compose_query {
	const char *file;      /* as the notes call it */
	const char *directory; /* that relative paths start from; absolute */
	const char *top;       /* of the checkout; absolute */
	const char *name;      /* a valid one for the stack; NULL takes the project's */
	/* What is at a path below the top. */
	enum compose_path (*look)(const char *top, const char *path);
};

struct compose_result {
	char *name, *yaml;
	size_t services;
	struct problems notes; /* by line */
};

/* Fails only for a file that is not YAML, or has no service to carry over. */
int compose_import(const struct compose_query *query, const struct buffer *contents,
		   struct compose_result *result, struct error *err);
void compose_result_release(struct compose_result *result);
