/* The part of preconditions.h for checkpoints, restores, resets, forks and backups. */
#pragma once

#include "model/action.h"
#include "plan/situation.h"

/* It also turns names into ids, and chooses the name of a new checkpoint. Other actions pass. */
int data_preconditions_check(const struct situation *situation, const struct record *record,
			     struct action *action, struct error *err);

/* `what` completes "only a child can be ...". */
int require_child(const struct record *record, const char *what, struct error *err);
int require_backed_up(const struct record *record, struct error *err);
