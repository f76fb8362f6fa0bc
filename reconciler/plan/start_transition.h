/* What the start of each action does to a record. plan/transition.h has the whole. */
#pragma once

#include "model/action.h"
#include "model/record.h"

void record_start_action(struct record *record, const struct action *action, int64_t now);
