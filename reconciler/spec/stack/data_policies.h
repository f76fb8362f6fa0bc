/* The keys `checkpoints` and `backup`, which say what copies of a stack's data Paddock keeps. */
#pragma once

#include "spec/fields/field.h"
#include "spec/stack/definition.h"

/* For one stack, counting those that users take. */
enum { CHECKPOINTS_MAX = 100 };

extern const struct type type_checkpoint_policy; /* struct checkpoint_policy */
extern const struct type type_backup_policy;	 /* struct backup_policy */
extern const struct type type_backup_count;	 /* unsigned: the policy's `keep` */

unsigned checkpoint_policy_keep(const struct checkpoint_policy *policy);
bool backup_policy_is_set(const struct backup_policy *policy);
void backup_policy_clear(struct backup_policy *policy);
