/* Lays one part of a Compose file over another, as an override file and `extends` do. */
#pragma once

#include "spec/yaml/yaml_node.h"

/* !override replaces a value instead of merging with it, and !reset removes it. Ends with NULL. */
extern const char *const merge_tags[];

/* Returns a new reference. `base` may be NULL. */
struct yaml_node *merge_nodes(const struct yaml_node *base, const struct yaml_node *over);
/* Returns a new reference. A !reset stays through each merge, so this comes after the last. */
struct yaml_node *without_resets(const struct yaml_node *node);
/*
 * Returns a new reference to a list of NAME or NAME=VALUE as a mapping, in which a NAME alone has
 * the value null. Any other node stays as it is.
 */
struct yaml_node *as_mapping(const struct yaml_node *node);
