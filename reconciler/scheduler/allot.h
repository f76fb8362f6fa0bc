/* Chooses what a stack keeps for life: its incarnation, its user id and its ports. */
#pragma once

#include "model/action.h"

/* Fills the action's allotment with whatever its stack's record does not have yet. */
int allot(const struct map *records, struct action *action, struct error *err);
