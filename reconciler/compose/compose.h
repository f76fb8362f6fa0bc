/*
 * Converts a Compose project to a stack's file, for `paddock import`. The stack is always valid,
 * and notes tell the user what could not be converted. The result goes into Git, so a value of an
 * environment file that looks like a credential is in no part of it.
 */
#pragma once

#include "compose/query.h"
#include "spec/yaml/problem.h"

struct compose_result {
	char *name, *yaml;
	size_t services;
	struct problems notes;	/* what is lost, by line */
	struct strings remarks; /* what the user should know, although nothing is lost */
	/* Shell commands that set the secrets. */
	struct strings required, optional;
};

/* Fails only for a file that cannot be read, or has no service to carry over. */
int compose_import(const struct compose_query *query, const struct buffer *contents,
		   struct compose_result *result, struct error *err);
void compose_result_release(struct compose_result *result);
