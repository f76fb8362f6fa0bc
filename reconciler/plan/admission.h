/* When new stacks may start: there must be room, and a child needs its parent's snapshot. */
#pragma once

#include "plan/subject.h"

/*
 * Plans for every declared stack that has not started, and for every one that is suspended. The
 * recorded ones must be planned already.
 */
void admission_plan(const struct situation *situation, struct plan *plan);
/* Plans to drop the snapshots of a stack that no child uses and no new one would. */
void admission_plan_cleanup(const struct subject *subject);
