/* Lays one tree of a spec over another, as `enum overlay` says for each type. */
#pragma once

#include "spec/fields/field.h"

/* What null means for a cap. A child cannot remove one, and a stack with `extends` can. */
enum null_cap { NULL_KEEPS_CAP, NULL_REMOVES_CAP };

/* The type and the base may be NULL. The caller frees the result, which shares nodes with both. */
struct yaml_node *overlay(const struct type *type, const struct yaml_node *base,
			  const struct yaml_node *layer, enum null_cap null_cap);

/* Whether a stack's layer sets that service to null. */
bool overlay_removes_service(const struct yaml_node *layer, const char *name);
