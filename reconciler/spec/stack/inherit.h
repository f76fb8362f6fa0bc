/* What a child takes from its parent. What it may have is a separate question: see bounds.h. */
#pragma once

#include "spec/stack/stack.h"
#include "spec/yaml/yaml_node.h"

/* What a child is built on. */
struct inheritance {
	const struct stack *parent;	  /* any valid definition of it */
	const struct yaml_node *defaults; /* of its `children`, or NULL */
	struct position at;		  /* where a problem in inherited text is reported */
};

/*
 * The parent, overlaid key by key with the defaults and then with the child's document
 * (NULL: one that changes nothing). It names and returns the stack as document_read() does.
 */
struct stack *inherit(const struct inheritance *inheritance, const struct yaml_node *document,
		      const char *default_name, struct report *report);

/*
 * Lays only the defaults over a complete stack, such as the preview of the parent itself. It may
 * change the draft. The result is the caller's, and is invalid if a problem was reported.
 */
struct stack *inherit_defaults(const struct inheritance *inheritance, struct stack *draft,
			       struct report *report);

/*
 * A digest of what the document of a valid child says itself, however that is
 * spelled and whatever the parent says. The caller frees it.
 */
char *inherit_own_digest(const struct yaml_node *document, const struct stack *child);
