/* How the keys that the front enforces are cut down to a stack's bounds; see cutters.h. */
#pragma once

#include "spec/stack/cutters.h"

/* Makes a stack private. On a host without a front, it unpublishes one with `access: team`. */
void cut_access(const struct cutter *cutter, struct stack *draft);
void cut_service_domains(const struct cutter *cutter, struct stack *draft);
void cut_children_access(const struct cutter *cutter, struct stack *draft);

/* Lists what a host with these limits would cut of those keys, and changes nothing. */
void front_list_cuts(const struct host_limits *limits, const struct stack *stack,
		     struct cuts *cuts);
