/* Spec files, read from text as one commit would declare them. */
#pragma once

#include "model/desired.h"
#include "spec/stack/host_limits.h"

/* A host with a front, a `url` and a console, and one with none of them. */
extern const struct host_limits host_with_front, host_without_front;

/*
 * Resolves a.yaml, b.yaml and c.yaml, of which any may be NULL. `running`, which may be NULL too,
 * gives the incumbents.
 */
struct desired *resolved_from(const struct host_limits *limits, const struct desired *running,
			      const char *a, const char *b, const char *c);

/*
 * Fails unless the shell pattern matches the names of the stacks, or "none", and then a line
 * "FILE:LINE: MESSAGE (HINT)" for each problem.
 */
void resolved_assert(const struct desired *desired, const char *pattern);
