/*
 * Estimates how large stacks are once they are resolved, without resolving them.
 *
 * A short spec can stand for a lot: a child copies its parent, each slice copies its stack, and
 * each service gets the stack's variables. So whoever resolves specs first adds up their sizes,
 * and refuses what passes the limits of limits.h.
 */
#pragma once

#include "spec/stack/stack.h"
#include "spec/yaml/yaml_node.h"

struct spec_size {
	size_t nodes; /* keys and values */
	size_t bytes; /* of their text */
};

/* The size of one stack. Zeroed is empty. */
struct stack_size {
	struct spec_size whole;
	struct spec_size per_service; /* the part of it that every service gets a copy of */
	size_t services;
};

void spec_size_add(struct spec_size *size, struct spec_size more, size_t times);
/* One number for both measures: the larger share of its limit, in bytes. */
size_t spec_size_cost(struct spec_size size);
/* The limit that the size passes, in words, for the caller to free; or NULL. */
char *spec_size_passed_limit(struct spec_size size, size_t max_nodes, size_t max_bytes);

/* The size of a stack's document, or of a `children.defaults`. It takes NULL. */
struct stack_size stack_size_of_document(const struct yaml_node *root);
struct stack_size stack_size_of_stack(const struct stack *stack);
/* Adds what a child inherits. A key that the child overrides counts twice, which errs safely. */
void stack_size_inherit(struct stack_size *child, const struct stack_size *parent);

/*
 * Adds a stack, once for each of its slices, to the total. If the stack or the total then passes a
 * limit, it reports that at the document `root`, and returns -1. Of `declared` it reads only the
 * name, the parent and the slices.
 */
int stack_size_count(const struct stack_size *size, const struct stack *declared,
		     const struct yaml_node *root, struct spec_size *total, struct report *report);
