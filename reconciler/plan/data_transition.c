#include "plan/data_transition.h"

#include "base/text.h"

enum { US_PER_S = 1000 * 1000 };

static void set_clone(struct clone *slot, const struct clone *clone)
{
	clone_release(slot);
	clone_copy(slot, clone);
}

/* Lists the checkpoint, as a copy of the files that the record's release has now. */
static void add_checkpoint(struct record *record, const struct checkpoint *allotted, int64_t now)
{
	struct checkpoint checkpoint = *allotted;

	checkpoint.taken_at = now;
	checkpoint.revision = record->release->revision;
	checkpoint.clone = record->clone;
	checkpoints_add(&record->checkpoints, &checkpoint);
}

/*
 * An update that follows a failed one keeps the checkpoint of the first, since that has the data
 * on which the stack was last ready.
 */
static void plan_checkpoint(struct record *record, const struct action *action, int64_t now)
{
	struct checkpoints *checkpoints = &record->checkpoints;
	const struct checkpoint *earlier = &checkpoints->before_update;

	if (!action->allotment.checkpoint.id || !record->was_ready)
		return;
	if (earlier->id &&
	    (!record_is_proven(record) || !checkpoints_find(checkpoints, earlier->id)))
		return;

	owned(char) stem = text_format("before-%.7s", action->release->revision);
	owned(char) name = checkpoints_unused_name(checkpoints, stem);

	checkpoint_release(&checkpoints->before_update);
	checkpoint_copy(&checkpoints->before_update,
			&(struct checkpoint){ .id = action->allotment.checkpoint.id,
					      .name = name,
					      .taken_at = now,
					      .revision = record->release->revision,
					      .automatic = true,
					      .update = action->release->digest,
					      .clone = record->clone });
}

void data_start_release(struct record *record, const struct action *action, int64_t now)
{
	const char *fork_copy = action->allotment.fork_copy;

	if (action->allotment.clone.snapshot)
		set_clone(&record->clone, &action->allotment.clone);
	if (fork_copy) {
		text_set(&record->fork_copy, fork_copy);
		text_set(&record->checkpoints.replacement, fork_copy);
	}
	plan_checkpoint(record, action, now);
}

void data_drop_checkpoints(struct record *record, const struct action *action)
{
	list_each (id, &action->unused_checkpoints)
		checkpoints_remove(&record->checkpoints, *id);
}

void data_start_reset(struct record *record, const struct action *action)
{
	set_clone(&record->checkpoints.reset_to, &action->allotment.clone);
}

/* The stack is stopped. Whatever failed on the earlier data deserves another try at once. */
static void choose_replacement(struct record *record, const struct action *action,
			       const struct clone *clone, int64_t now)
{
	text_set(&record->checkpoints.replacement, action->allotment.checkpoint.id);
	set_clone(&record->clone, clone);
	text_set(&record->fork_copy, NULL);
	record->failures = 0;
	record->retry_at = now;
}

static void end_restore(struct record *record, const struct action *action, int64_t now)
{
	add_checkpoint(record, &action->allotment.checkpoint, now);

	const struct checkpoint *restored = checkpoints_find(&record->checkpoints,
							     action->restored);

	choose_replacement(record, action, restored ? &restored->clone : &(struct clone){ 0 }, now);
}

static void end_backup(struct record *record, const struct action *action,
		       const struct outcome *outcome, int64_t now)
{
	const char *incarnation = action->allotment.incarnation;

	/* A backup does not keep its stack busy, so another may have taken the name meanwhile. */
	if (incarnation && !text_equal(incarnation, record->incarnation))
		return;
	if (outcome->result == RESULT_OK)
		backup_history_succeed(&record->backups, outcome->span.started_us / US_PER_S);
	else
		backup_history_fail(&record->backups, outcome->summary, now);
}

void data_end_action(struct record *record, const struct action *action,
		     const struct outcome *outcome, int64_t now)
{
	struct checkpoints *checkpoints = &record->checkpoints;
	enum action_kind kind = action->kind;
	bool ok = outcome->result == RESULT_OK;

	if (outcome->checkpointed && checkpoints->before_update.id)
		checkpoints_add(checkpoints, &checkpoints->before_update);
	if (kind == ACTION_CHECKPOINT && ok && action->allotment.checkpoint.id)
		add_checkpoint(record, &action->allotment.checkpoint, now);
	if (kind == ACTION_RESTORE && ok)
		end_restore(record, action, now);
	if (kind == ACTION_RESET && ok)
		choose_replacement(record, action, &checkpoints->reset_to, now);
	if (kind == ACTION_RESET)
		clone_release(&checkpoints->reset_to);
	/* New children are to start from the restored data, or from a snapshot in the pool. */
	if ((kind == ACTION_RESTORE && ok) || kind == ACTION_MIGRATE)
		snapshots_retire(&record->snapshots);
	if (kind == ACTION_BACKUP)
		end_backup(record, action, outcome, now);
}

void data_become_ready(struct record *record, int64_t now)
{
	checkpoint_release(&record->checkpoints.before_update);
	text_set(&record->checkpoints.replacement, NULL);
	text_set(&record->fork_copy, NULL);
	backup_history_follow(&record->backups, &record->release->spec->backup, now);
}

void data_finish_removal(struct record *record)
{
	snapshots_release(&record->snapshots);
	clone_release(&record->clone);
	text_set(&record->fork_copy, NULL);
	backup_history_release(&record->backups);
	if (!record->kept_until)
		checkpoints_release(&record->checkpoints);
}
