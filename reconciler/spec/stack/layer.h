/*
 * A layer is a document that need not be a whole stack: a template, or one with `extends`.
 * Layers are merged as they are written, before any default is filled in. So the result is read
 * exactly as the same stack would be if it were written out in full.
 */
#pragma once

#include "spec/stack/size.h"

struct layer {
	char *name;		/* NULL if it has no valid one */
	char *extends;		/* NULL if it has none, or no valid one */
	struct yaml_node *root; /* as written */
	struct stack_size size;
	bool is_template;
	bool valid; /* as far as that shows without any other document */
};

bool document_is_layer(const struct yaml_node *root);
/* Whether it has an unknown key that is probably this one. A merge keeps unknown keys. */
bool document_misspells(const struct yaml_node *root, const char *key);
/* Checks its keys and values, but not what another layer could supply. */
void layer_read(struct layer *layer, const struct yaml_node *root, const char *default_name,
		struct report *report);
void layer_release(struct layer *layer);

/* A copy of the document without `template` and `extends`, for the caller to free. */
struct yaml_node *layer_body(const struct yaml_node *root);

/*
 * Lays a document over what the documents below it have merged to (NULL for the lowest), and gives
 * a new tree. `depth` is 0 for the stack's own document, 1 for the one that it extends, and so on.
 * Inherited text gets the position `extends_at`, with its own as `inherited`.
 */
struct yaml_node *layer_merge(const struct yaml_node *below, const struct yaml_node *root,
			      unsigned depth, struct position extends_at);
