/* The keys by which two stacks agree on a link: `links`, a service's `allow`, `children.links`. */
#pragma once

#include "spec/fields/field.h"
#include "spec/stack/definition.h"

extern const struct type type_links;	     /* struct links */
extern const struct type type_allow;	     /* struct strings, sorted */
extern const struct type type_allowed_links; /* the same */

void links_clear(struct links *links);
/* The link of that name, or NULL. */
const struct link *links_find(const struct links *links, const char *name);
/* Whether one of them leads to the target, which is "STACK/SERVICE". */
bool links_lead_to(const struct links *links, const char *target);
/* Takes a link from a draft, and its name from `children.links`, so that the draft stays valid. */
void links_drop(struct stack *draft, const char *name);

/*
 * The target that an entry of `children.links` stands for, given the parent's own links. It is NULL
 * for a name that they lack, which only an invalid parent has.
 */
const char *links_target_of_entry(const struct links *own, const char *entry);

/* Link name -> target, which is all that bounds a child. For a parent that is not valid. */
void links_list_targets(const struct links *links, struct pairs *targets);
void links_from_targets(struct links *links, const struct pairs *targets);
