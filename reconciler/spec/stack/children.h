/* The `children` key: what a parent, or the host, allows. */
#pragma once

#include "spec/fields/field.h"

enum { CHILDREN_DEFAULT_MAX = 20, CHILDREN_DEFAULT_TTL_S = 24 * 3600 };

extern const struct type type_children;	     /* struct children */
extern const struct type type_host_children; /* the same, without what needs a parent */
extern const struct type type_ttl;	     /* int64_t, in seconds */
extern const struct type type_stack_count;   /* unsigned */

struct children;

/* Empties it, so that it allows no children. */
void children_clear(struct children *children);

/* With the keys of a spec. JSON's null stands for one that allows none. */
json_t *children_to_json(const struct children *children);
/* Fills a zeroed one, which children_clear() frees even after a failure. */
int children_from_json(const json_t *json, struct children *children, struct error *err);

/* The keys that `defaults` may have, ended by NULL. */
extern const char *const children_default_keys[];
