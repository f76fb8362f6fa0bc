/* What one document comes to under its parent and the host's limits. */
#pragma once

#include "model/release.h"
#include "spec/host/config.h"
#include "spec/yaml/problem.h"

struct resolution {
	char *basis; /* stands for the parent and the limits that it was worked out for */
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
	const char *limits_mark;	  /* resolution_mark() of them */
};

/* Differs for limits under which a document could come to something else. The caller frees it. */
char *resolution_mark(const struct host_limits *limits);

/* Works it out again, unless it was last done with the same parent and limits. */
void resolution_update(struct resolution *resolution, const struct resolution_query *query);
void resolution_release(struct resolution *resolution);

/* Each fills in, once, the terms that follow from a parent's word or from the host's. */
void terms_of_child(struct terms *terms, const struct children *children,
		    const struct capacity *pool);
void terms_of_host(struct terms *terms, const struct host_limits *limits,
		   const struct stack *stack);
