#include "scheduler/data_preconditions.h"

#include <time.h>

#include "base/text.h"
#include "plan/room.h"
#include "spec/stack/data_policies.h"

int require_child(const struct record *record, const char *what, struct error *err)
{
	if (record->release->spec->parent)
		return 0;
	error_set(err, FAULT_INPUT, "only a child can be %s, and stack '%s' has no parent", what,
		  record->name);
	if (!record->release->spec->children.allowed)
		return -1;
	return error_hint(err, "'paddock up --parent %s' makes a child of it", record->name);
}

int require_backed_up(const struct record *record, struct error *err)
{
	if (record_can_be_backed_up(record))
		return 0;
	return error_set(err, FAULT_INPUT,
			 "stack '%s' has no backups: those are for stacks of the main branch that "
			 "are not children",
			 record->name);
}

/* Until then a child's data may not have had its `on_clone`. */
static int require_was_ready(const struct record *record, struct error *err)
{
	if (record->was_ready)
		return 0;
	return error_set(err, FAULT_INPUT, "stack '%s' has never been ready", record->name);
}

static int find_checkpoint(const struct record *record, const char *name, const char **id,
			   struct error *err)
{
	const struct checkpoint *checkpoint = checkpoints_named(&record->checkpoints, name);

	if (checkpoint) {
		*id = checkpoint->id;
		return 0;
	}
	error_set(err, FAULT_MISSING, "stack '%s' has no checkpoint '%s'", record->name, name);
	return error_hint(err, "'paddock checkpoint %s --list' shows those that it has",
			  record->name);
}

/* Such as "before-restore-20300102-030405", for the caller to free. */
static char *invent_name(const struct record *record, const char *prefix, time_t now)
{
	char stamp[sizeof("20300102-030405")] = "";
	struct tm date;

	strftime(stamp, sizeof(stamp), "%Y%m%d-%H%M%S", gmtime_r(&now, &date));

	owned(char) stem = text_format("%s%s", prefix, stamp);

	return checkpoints_unused_name(&record->checkpoints, stem);
}

static int require_place_for_checkpoint(const struct record *record, struct error *err)
{
	if (record->checkpoints.count < CHECKPOINTS_MAX)
		return 0;
	return error_set(err, FAULT_INPUT,
			 "stack '%s' has %d checkpoints, which is the most; delete some",
			 record->name, CHECKPOINTS_MAX);
}

static int check_new_checkpoint(const struct situation *situation, const struct record *record,
				struct action *action, struct error *err)
{
	const struct checkpoints *checkpoints = &record->checkpoints;
	const char *name = action->checkpoint_name;

	if (name && (checkpoints_named(checkpoints, name) ||
		     text_equal(checkpoints->before_update.name, name))) {
		error_set(err, FAULT_INPUT, "stack '%s' has a checkpoint '%s' already",
			  record->name, name);
		return error_hint(err, "'paddock checkpoint %s --delete %s' deletes it",
				  record->name, name);
	}
	if (require_place_for_checkpoint(record, err) < 0)
		return -1;
	text_move(&action->allotment.checkpoint.name,
		  name ? text_copy(name) : invent_name(record, "", situation->now));
	text_move(&action->why, text_format("taking %s", action->allotment.checkpoint.name));
	return require_was_ready(record, err);
}

static int check_deletion(const struct record *record, struct action *action, struct error *err)
{
	const char *id = NULL;

	if (find_checkpoint(record, action->checkpoint_name, &id, err) < 0)
		return -1;
	strings_release(&action->unused_checkpoints);
	strings_add(&action->unused_checkpoints, id);
	return 0;
}

static int check_restore(const struct situation *situation, const struct record *record,
			 struct action *action, struct error *err)
{
	const char *id = NULL;

	if ((action->copy ? require_backed_up(record, err) :
			    find_checkpoint(record, action->checkpoint_name, &id, err)) < 0)
		return -1;
	text_set(&action->restored, id);
	action->allotment.checkpoint.automatic = true;
	text_move(&action->allotment.checkpoint.name,
		  invent_name(record, "before-restore-", situation->now));
	return require_place_for_checkpoint(record, err);
}

/* The child gets what its parent shares now, which may not be what it began with. */
static int check_reset(const struct situation *situation, const struct record *record,
		       struct action *action, struct error *err)
{
	clone_release(&action->allotment.clone);
	if (require_child(record, "reset", err) < 0)
		return -1;

	const struct record *parent = map_get(situation->records, record->release->spec->parent);

	if (!parent)
		return error_set(err, FAULT_INPUT, "the parent of '%s' is gone", record->name);

	const struct state_choice *state = &parent->release->spec->children.state;
	const struct snapshot *snapshot = snapshots_fresh(&parent->snapshots, state,
							  situation->now);

	if (state_choice_is_empty(state))
		return 0;
	if (!snapshot)
		return error_set(
			err, FAULT_TRANSIENT,
			"the parent of '%s' has no fresh snapshot of what it shares with it",
			record->name);
	clone_copy(&action->allotment.clone,
		   &(struct clone){ snapshot->id, parent->incarnation, parent->uid,
				    snapshot->taken_at, snapshot->state });
	return 0;
}

/* A fork is a new child, so it may not start with data that its parent no longer shares. */
static int require_state_shared(const struct situation *situation, const struct record *origin,
				struct error *err)
{
	const struct record *parent = map_get(situation->records, origin->release->spec->parent);

	if (!origin->clone.snapshot || !parent)
		return 0;

	const struct state_choice *shared = &parent->release->spec->children.state;

	if (shared->all ||
	    (!state_choice_is_empty(shared) && state_choice_equal(shared, &origin->clone.state)))
		return 0;
	error_set(err, FAULT_INPUT,
		  "stack '%s' began with other data than 'children.state' of '%s' shares now",
		  origin->name, parent->name);
	return error_hint(err, "it can be forked after 'paddock reset %s'", origin->name);
}

/* A fork that had to wait for room would hold a copy of its origin's files all that time. */
static int check_room_for_forks(const struct situation *situation, const struct record *origin,
				unsigned count, struct error *err)
{
	scoped(room) room = { 0 };

	list_each (entry, situation->records) {
		const struct record *record = entry->value;

		if (record_is_live(record) || record->state == RECORD_WAITING)
			room_take(&room, record->release);
	}
	for (unsigned fitted = 0; fitted < count; fitted++) {
		owned(char) lack = room_lack(&room, situation, origin->release,
					     room_max_of(situation, origin));

		if (lack && fitted == 0)
			return error_set(err, FAULT_INPUT, "there is no room for a fork: %s", lack);
		if (lack)
			return error_set(err, FAULT_INPUT,
					 "there is room for only %u of %u forks: then %s", fitted,
					 count, lack);
		room_take(&room, origin->release);
	}
	return 0;
}

int data_preconditions_check(const struct situation *situation, const struct record *record,
			     struct action *action, struct error *err)
{
	if (action->kind == ACTION_CHECKPOINT)
		return action->deletes_checkpoint ?
			       check_deletion(record, action, err) :
			       check_new_checkpoint(situation, record, action, err);
	if (action->kind == ACTION_RESTORE)
		return check_restore(situation, record, action, err);
	if (action->kind == ACTION_RESET)
		return check_reset(situation, record, action, err);
	if (action->kind == ACTION_COPY)
		return require_backed_up(record, err) < 0 ? -1 : require_was_ready(record, err);
	if (action->kind != ACTION_FORK)
		return 0;
	if (require_child(record, "forked", err) < 0 || require_was_ready(record, err) < 0 ||
	    require_state_shared(situation, record, err) < 0)
		return -1;
	return check_room_for_forks(situation, record, action->forks, err);
}
