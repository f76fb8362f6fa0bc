/* The keys by which two stacks agree on a link: `links`, a service's `allow`, `children.links`. */
#pragma once

#include "spec/fields/field.h"
#include "spec/stack/definition.h"

extern const struct type type_links;	     /* struct links */
extern const struct type type_allow;	     /* struct strings, sorted */
extern const struct type type_allowed_links; /* the same */

void links_clear(struct links *links);
