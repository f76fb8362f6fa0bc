/*
 * What a stack may have: its bounds are the most that its parent or the host allows. A stack that
 * asks for more is reduced to them, and each reduction, called a cut, is listed. The caller chooses
 * whether to report the cuts or to refuse the stack.
 *
 * bounds.c lists every key of a stack, either as a grant, with the function that cuts it, or as
 * plain. The program does not run while a key is in neither list.
 */
#pragma once

#include "spec/stack/cutters.h"
#include "spec/stack/host_limits.h"

/* Every temporary stack has at least these caps. */
#define TEMPORARY_TASKS 2048
#define TEMPORARY_DISK_BYTES ((int64_t)10 << 30)

struct bounds bounds_of_parent(const struct stack *parent);
/* For a stack without a parent that the host's `children` admits. */
struct bounds bounds_of_children(const struct children *children);
/*
 * For an older release of a stack: it may reach and hold only what the stack declares today. Caps
 * are left out, so that a cap that turns out too small can be rolled back. `secrets` is filled, and
 * must outlive the result.
 */
struct bounds bounds_of_declaration(const struct stack *declared, struct strings *secrets);

/*
 * Cuts a draft down, its own `children` included, and gives it what it must have and did not
 * ask for: under `bounds` a ttl, and the caps that nothing else would enforce. The bounds are
 * NULL for a stack of the main branch without a parent, and the limits away from a host.
 */
void bounds_apply(const struct bounds *bounds, const struct host_limits *limits,
		  struct stack *draft, struct cuts *cuts);
/* True if bounds_apply() would change nothing. It is much cheaper than making a draft. */
bool bounds_are_kept(const struct bounds *bounds, const struct host_limits *limits,
		     const struct stack *stack);

/* Removes what a preview cannot share with the real stack: host ports, a former name, children. */
void bounds_cut_unique(struct stack *draft, struct cuts *cuts);

/* Adds the keys that grant something, such as "services.build.egress". */
void bounds_list_grant_keys(struct strings *paths);
/* Adds the keys of a type that are listed neither as grants nor as plain, each after `prefix`. */
void bounds_list_undecided_keys(const struct type *type, const char *prefix, struct strings *paths);
