/* Resolves one document into its stacks, under its parent and the host's limits, with a cache. */
#pragma once

#include "model/release.h"
#include "spec/host/config.h"
#include "spec/yaml/problem.h"

struct resolution {
	char *inputs; /* identifies the parent and the limits that it was resolved with */
	struct {
		struct stack **items; /* one, or one for each slice; none after a problem */
		size_t count;
	} stacks;
	struct terms terms; /* of each of them, apart from `slice` */
	struct problems problems;
	struct map releases; /* by name; those that were last made of the stacks */
};

struct resolution_query {
	const char *file;
	const struct yaml_node *root;
	const struct stack *declared;	  /* valid; for a child, only its heading */
	const struct stack *parent;	  /* resolved and with `children`; NULL if it has none */
	const struct host_limits *limits; /* or NULL */
	const char *limits_key;		  /* resolution_limits_key() of them */
};

/* A cache key that changes with every limit that affects a resolution. The caller frees it. */
char *resolution_limits_key(const struct host_limits *limits);

/* Resolves the document again, unless it was last done with the same parent and limits. */
void resolution_update(struct resolution *resolution, const struct resolution_query *query);
void resolution_release(struct resolution *resolution);

/* Each fills in, once, the terms that the parent's `children` or the host's limits set. */
void terms_of_child(struct terms *terms, const struct children *children,
		    const struct capacity *shared_cap);
void terms_of_host(struct terms *terms, const struct host_limits *limits,
		   const struct stack *stack);
