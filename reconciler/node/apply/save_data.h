/* The actions that copy a stack's files while it goes on running. */
#pragma once

#include "node/prepare/work.h"

/* Takes the order's checkpoint or, without one, removes those that the record no longer lists. */
int save_checkpoint(struct work *work, struct error *err);
int save_for_forks(struct work *work, struct error *err);
int save_for_backup(struct work *work, struct error *err);

/* Takes the checkpoint that the record wants before its update, unless an earlier attempt has. */
int save_before_update(struct work *work, struct error *err);
/* Tells the reconciler whether that checkpoint exists. After a failure, the error then names it. */
void save_report_before_update(struct work *work, struct error *failure);
