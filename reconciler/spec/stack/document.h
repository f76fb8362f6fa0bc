/* Reads the tree of one YAML document into a stack. The table of a stack's keys is here. */
#pragma once

#include "spec/fields/field.h"
#include "spec/stack/definition.h"

extern const struct type type_stack;	       /* struct stack */
extern const struct type type_stack_reference; /* char *: the name of another stack */

/*
 * Reads a stack, which takes `default_name` (or NULL) if it gives itself none.
 * It always returns one: after a problem that is a draft, with whatever could be
 * read and no digest, fit only for finding further problems.
 */
struct stack *document_read(const struct yaml_node *root, const char *default_name,
			    struct report *report);
/*
 * The same for a document of a spec file. Of a child it reads only the heading (`version`,
 * `name`, `parent` and `slices`), since the rest needs its parent: see inherit.h.
 */
struct stack *document_declare(const struct yaml_node *root, const char *default_name,
			       struct report *report);

/*
 * Checks the keys and values of a mapping that is only a part of a stack. Returns its name for the
 * caller to free, or NULL if it has no valid one.
 */
char *document_check_values(const struct yaml_node *root, const char *default_name,
			    struct report *report);

/* A digest of the stack's JSON form, for the caller to free. */
char *document_digest(const struct stack *stack);
