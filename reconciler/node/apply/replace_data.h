/*
 * The actions that stop a stack to give it other files, or to move them. None starts it again: the
 * planner does that next, as it would after a crash.
 */
#pragma once

#include "node/prepare/work.h"

/* From the order's checkpoint, or from its copy of a backup. */
int replace_by_restore(struct work *work, struct error *err);
int replace_by_reset(struct work *work, struct error *err);
int replace_by_migration(struct work *work, struct error *err);
