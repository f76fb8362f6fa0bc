#include "spec/stack/data_policies.h"

#include "base/text.h"
#include "spec/fields/cron.h"
#include "spec/fields/forms.h"

enum { DEFAULT_CHECKPOINTS = 5, BACKUPS_MAX = 10000 };

static const struct type type_checkpoint_count = { &form_number, .min = 1,
						   .max = CHECKPOINTS_MAX / 2 };
const struct type type_backup_count = { &form_number, .min = 1, .max = BACKUPS_MAX };

static const struct field checkpoint_fields[] = {
	{ "before_update", &type_flag, offsetof(struct checkpoint_policy, before_update), 0,
	  "Takes a checkpoint before each update changes anything." },
	{ "keep", &type_checkpoint_count, offsetof(struct checkpoint_policy, keep), 0,
	  "How many of the checkpoints that Paddock takes by itself are kept. The default is 5." },
	{ 0 },
};

static const struct field backup_fields[] = {
	{ "schedule", &type_schedule, offsetof(struct backup_policy, schedule), 0,
	  "When the stack is backed up: five cron fields, in UTC." },
	{ "keep", &type_backup_count, offsetof(struct backup_policy, keep), 0,
	  "How many backups are kept. The default is all." },
	{ 0 },
};

static const struct foreign_key backup_foreign[] = {
	{ "repository", "that belongs under 'backup' in the host's file" },
	{ 0 },
};

const struct type type_checkpoint_policy = { &form_object, .fields = checkpoint_fields,
					     .overlay = OVERLAY_KEYS };
const struct type type_backup_policy = { &form_object, .fields = backup_fields,
					 .foreign = backup_foreign, .overlay = OVERLAY_KEYS };

unsigned checkpoint_policy_keep(const struct checkpoint_policy *policy)
{
	return policy->keep ? policy->keep : DEFAULT_CHECKPOINTS;
}

bool backup_policy_is_set(const struct backup_policy *policy)
{
	return policy->schedule || policy->keep;
}

void backup_policy_clear(struct backup_policy *policy)
{
	text_set(&policy->schedule, NULL);
	policy->keep = 0;
}
