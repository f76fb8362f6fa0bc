/*
 * The part of plan/transition.h that concerns copies of a stack's data: how checkpoints, restores,
 * resets, forks and backups change a record.
 */
#pragma once

#include "model/action.h"

/* For a provision or an update, before the record's release is replaced. */
void data_start_release(struct record *record, const struct action *action, int64_t now);
/* They leave the record before their files go, so that nothing is restored from half of one. */
void data_drop_checkpoints(struct record *record, const struct action *action);
void data_start_reset(struct record *record, const struct action *action);

/* For the end of any action, whatever its result. */
void data_end_action(struct record *record, const struct action *action,
		     const struct outcome *outcome, int64_t now);
/* The stack is ready on its data. */
void data_become_ready(struct record *record, int64_t now);
/* The stack has been removed or has expired. */
void data_finish_removal(struct record *record);
