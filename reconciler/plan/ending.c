#include "plan/ending.h"

#include "base/text.h"
#include "plan/heritage.h"

/* Data on its way to a new name is kept even on a host that keeps none. */
enum { KEEP_FOR_RENAME_S = 60 * 60 };

enum cause { GOES_ON, IN_DOUBT, HELD, REMOVED, EXPIRED, ORPHANED };

/* Only a complete and valid reading of Git can end a stack. */
static bool git_is_trusted(const struct subject *subject)
{
	return desired_is_complete(subject->situation->desired,
				   &subject->record->release->terms.origin);
}

static const char *parent_of(const struct record *record)
{
	return record->release->spec->parent;
}

static struct subject parent_subject(const struct subject *child)
{
	return subject_of(child->situation, child->plan, parent_of(child->record));
}

static bool is_gone_from_git(const struct subject *subject)
{
	return git_is_trusted(subject) && !subject->wanted;
}

/* A stack of the same name under another parent is another stack. */
static bool is_undeclared(const struct subject *subject)
{
	return git_is_trusted(subject) &&
	       !(subject->wanted && record_is_version_of(subject->record, subject->wanted));
}

static bool goes_on(const struct record *record)
{
	return record && record_is_live(record) && !record_is_ending(record);
}

/* Why so many lasting stacks cannot go unconfirmed, for the caller to free; or NULL. */
static char *too_many_at_once(const struct subject *one)
{
	size_t lasting = 0, going = 0;

	if (!stack_is_lasting(one->record->release->spec) || heritage_heir(one))
		return NULL;
	list_each (entry, one->situation->records) {
		struct subject subject = subject_of(one->situation, one->plan, entry->key);

		if (!goes_on(subject.record) || !stack_is_lasting(subject.record->release->spec))
			continue;
		lasting++;
		going += is_undeclared(&subject) && !heritage_heir(&subject);
	}
	if (going < 2 || 2 * going <= lasting)
		return NULL;
	return text_format("%zu of %zu lasting stacks would go at once", going, lasting);
}

/* A confirmation is for the commit that was looked at, and for no later one. */
static bool is_held(const struct subject *subject)
{
	const struct hold *hold = &subject->record->hold;
	owned(char) reason = hold->reason ? NULL : too_many_at_once(subject);

	if (hold->reason)
		return !text_equal(hold->confirmed, subject->situation->desired->revision);
	return reason != NULL;
}

static enum cause own_cause(const struct subject *subject)
{
	const struct record *record = subject->record;
	bool undeclared = is_undeclared(subject);
	bool expired = record->expires && has_come(subject, record->expires);
	owned(char) doubt = undeclared ? heritage_doubt_of_removal(subject) : NULL;

	if (undeclared && !doubt && !is_held(subject))
		return REMOVED;
	if (expired)
		return EXPIRED;
	return !undeclared ? GOES_ON : doubt ? IN_DOUBT : HELD;
}

bool ending_is_far(const struct subject *subject)
{
	return goes_on(subject->record) && own_cause(subject) <= HELD;
}

/* A child's state rests on its parent's snapshot: it is held with that parent, and ends with it. */
static enum cause cause_of(const struct subject *subject)
{
	enum cause cause = own_cause(subject);

	if (!parent_of(subject->record))
		return cause;

	struct subject parent = parent_subject(subject);

	if (!ending_is_far(&parent))
		return cause == GOES_ON ? ORPHANED : cause == HELD ? REMOVED : cause;
	if (cause == EXPIRED || own_cause(&parent) == GOES_ON)
		return cause;
	return subject->record->expires > subject->situation->now ? GOES_ON : EXPIRED;
}

static size_t count_live_children(const struct subject *subject)
{
	size_t count = 0;

	list_each (entry, subject->situation->records)
		count += record_is_live(entry->value) &&
			 text_equal(parent_of(entry->value), subject->name);
	return count;
}

/* Data that was meant to last is kept for a while, whatever ends its stack. */
static int64_t time_to_keep(const struct subject *subject)
{
	return subject->record->was_lasting ? subject->situation->keep_removed_s : 0;
}

static void remove_stack(const struct subject *subject)
{
	const struct release *release = subject->record->release, *heir = heritage_heir(subject);
	int64_t keep_s = time_to_keep(subject);
	struct action *action = NULL;

	if (heir) {
		action = follow_commit(subject, ACTION_DESTROY, "renamed to '%s'",
				       heir->spec->name);
		action->successor = text_copy(heir->spec->name);
		keep_s = MAX(keep_s, KEEP_FOR_RENAME_S);
	} else if (release->terms.origin.kind == ORIGIN_REQUEST) {
		action = follow_record(subject, ACTION_DESTROY, "its request no longer stands");
	} else if (release->terms.origin.kind == ORIGIN_PULL) {
		owned(char) origin = origin_describe(&release->terms.origin);

		action = follow_record(subject, ACTION_DESTROY,
				       "%s is closed, or no longer asks for it", origin);
	} else if (subject->wanted) {
		action = follow_commit(subject, ACTION_DESTROY, "its parent changed");
	} else {
		action = follow_commit(subject, ACTION_DESTROY, "gone from %s", release->file);
	}
	action->keep_s = keep_s;
}

static void end(const struct subject *subject, enum cause cause)
{
	size_t children = count_live_children(subject);

	if (cause == REMOVED)
		remove_stack(subject);
	else if (cause == EXPIRED)
		follow_record(subject, ACTION_EXPIRE, "its time is up")->keep_s = time_to_keep(
			subject);
	else
		follow_record(subject, ACTION_EXPIRE, "its parent '%s' is ending",
			      parent_of(subject->record));
	if (children > 0)
		defer(subject, "%zu of its children must go first", children);
}

/* True if the hold has to be recorded first. Afterwards the stack is kept running as any other. */
static bool hold(const struct subject *subject)
{
	const char *recorded = subject->record->hold.reason;
	owned(char) reason = recorded ? text_copy(recorded) : too_many_at_once(subject);

	remove_stack(subject);
	defer(subject, "held until 'paddock confirm %s': %s", subject->name, reason);
	if (!recorded)
		follow_commit(subject, ACTION_HOLD, "%s", reason);
	return !recorded;
}

/* Only a commit can settle the doubt, so nothing is recorded, and the stack goes on meanwhile. */
static bool await_explanation(const struct subject *subject)
{
	owned(char) doubt = heritage_doubt_of_removal(subject);

	remove_stack(subject);
	defer(subject, "%s", doubt)->blocked = true;
	return false;
}

static bool lift_hold(const struct subject *subject)
{
	if (!subject->record->hold.reason || !subject->wanted ||
	    !record_is_version_of(subject->record, subject->wanted))
		return false;
	follow_commit(subject, ACTION_KEEP, "it is declared again");
	return true;
}

/* An expired stack stays gone until its own declaration changes, or goes too. */
static void tend_tombstone(const struct subject *subject)
{
	const struct release *wanted = subject->wanted;

	if (is_gone_from_git(subject))
		follow_commit(subject, ACTION_SWEEP, "its spec is gone, and so is its tombstone")
			->record_only = true;
	else if (wanted &&
		 !text_equal(wanted->terms.own_digest, subject->record->release->terms.own_digest))
		follow_commit(subject, ACTION_RENEW, "its spec changed")->record_only = true;
}

/* While Git cannot be read, nobody knows whether the stack has been declared again. */
static void tend_kept_data(const struct subject *subject)
{
	if (git_is_trusted(subject) && !heritage_heir(subject) &&
	    has_come(subject, subject->record->kept_until))
		follow_record(subject, ACTION_ERASE, "its data has been kept for long enough");
}

static bool end_running(const struct subject *subject)
{
	enum cause cause = cause_of(subject);

	if (cause == GOES_ON)
		return lift_hold(subject);
	if (cause == IN_DOUBT)
		return await_explanation(subject);
	if (cause == HELD)
		return hold(subject);
	end(subject, cause);
	return true;
}

static void finish_ending(const struct subject *subject, enum action_kind kind)
{
	if (back_off_is_over(subject, subject->record->retry_at))
		follow_record(subject, kind, "finishing the removal");
}

bool ending_plan(const struct subject *subject)
{
	switch (subject->record->state) {
	case RECORD_PROVISIONING:
	case RECORD_PROVISION_FAILED:
	case RECORD_READY:
	case RECORD_REPAIR_FAILED:
	case RECORD_UPDATING:
	case RECORD_UPDATE_FAILED:
	case RECORD_ROLLING_BACK:
	case RECORD_ROLLBACK_FAILED:
		return end_running(subject);
	case RECORD_DESTROYING:
		finish_ending(subject, ACTION_DESTROY);
		break;
	case RECORD_EXPIRING:
		finish_ending(subject, ACTION_EXPIRE);
		break;
	case RECORD_ERASING:
		finish_ending(subject, ACTION_ERASE);
		break;
	case RECORD_WAITING:
		if (is_gone_from_git(subject))
			follow_commit(subject, ACTION_DESTROY, "removed before its turn came")
				->record_only = true;
		break;
	case RECORD_EXPIRED:
		tend_tombstone(subject);
		break;
	case RECORD_REMOVED:
		tend_kept_data(subject);
		break;
	}
	return true;
}

void ending_plan_orphans(const struct situation *situation, struct plan *plan)
{
	if (!situation->leftovers)
		return;
	list_each (name, situation->leftovers) {
		struct subject subject = subject_of(situation, plan, *name);

		if ((subject.record && record_is_live(subject.record)) ||
		    map_get(&plan->actions, *name))
			continue;
		follow_record(&subject, ACTION_SWEEP, "found on the machine with no record")
			->orphan = true;
	}
}
