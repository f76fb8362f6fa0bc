/*
 * Converts a Compose file to a stack's file, for `paddock import`. The stack is always valid, and
 * notes tell the user what could not be converted. No variable's value is read from anywhere, since
 * the result goes into Git.
 */
#pragma once

#include "base/buffer.h"
#include "compose/query.h"
#include "spec/yaml/problem.h"

struct compose_result {
	char *name, *yaml;
	size_t services;
	struct problems notes; /* by line */
};

/* Fails only for a file that is not YAML, or has no service to carry over. */
int compose_import(const struct compose_query *query, const struct buffer *contents,
		   struct compose_result *result, struct error *err);
void compose_result_release(struct compose_result *result);
