#include "plan/removal.h"

#include "base/text.h"
#include "plan/takeover.h"

/* A rename needs the data to outlast the removal, even if the host's `keep_removed` is 0. */
enum { KEEP_FOR_RENAME_S = 60 * 60 };

/* Why a running stack is to end, or why it is not. The first four let it run on. */
enum cause {
	STAYS,
	PAUSED,	   /* it is undeclared, but a person has paused it */
	AMBIGUOUS, /* it is undeclared, but its data may be meant for a new stack */
	HELD,	   /* it is undeclared, but a person has to confirm the removal */
	REMOVED,
	EXPIRED,
	ORPHANED, /* its parent is ending */
};

/* Only a complete and valid reading of Git can end a stack. */
static bool git_is_trusted(const struct stack_view *view)
{
	return desired_is_complete(view->situation->desired, &view->record->release->terms.origin);
}

static const char *parent_of(const struct record *record)
{
	return record->release->spec->parent;
}

static struct stack_view parent_view(const struct stack_view *child)
{
	return stack_view_of(child->situation, child->plan, parent_of(child->record));
}

static bool is_gone_from_git(const struct stack_view *view)
{
	return git_is_trusted(view) && !view->wanted;
}

/* A stack does not stop for one that is to replace it, while that one's source cannot be used. */
static bool awaits_replacement(const struct stack_view *view)
{
	const struct release *next = view->wanted ? view->wanted : takeover_successor(view);

	return next && next->sources.obstacle;
}

/* A stack of the same name under another parent is another stack. */
static bool is_undeclared(const struct stack_view *view)
{
	return git_is_trusted(view) &&
	       !(view->wanted && record_is_version_of(view->record, view->wanted)) &&
	       !awaits_replacement(view);
}

/* If most lasting stacks would go at once, returns the reason for a hold, to be freed. */
static char *too_many_at_once(const struct stack_view *one)
{
	size_t lasting = 0, going = 0;

	if (!stack_is_lasting(one->record->release->spec) || takeover_successor(one))
		return NULL;
	list_each (entry, one->situation->records) {
		struct stack_view view = stack_view_of(one->situation, one->plan, entry->key);

		if (!record_is_in_service(view.record) ||
		    !stack_is_lasting(view.record->release->spec))
			continue;
		lasting++;
		going += is_undeclared(&view) && !takeover_successor(&view);
	}
	if (going < 2 || 2 * going <= lasting)
		return NULL;
	return text_format("%zu of %zu lasting stacks would go at once", going, lasting);
}

/* A confirmation is for the commit that was looked at, and for no later one. */
static bool is_held(const struct stack_view *view)
{
	const struct hold *hold = &view->record->hold;
	owned(char) reason = hold->reason ? NULL : too_many_at_once(view);

	if (hold->reason)
		return !text_equal(hold->confirmed, view->situation->desired->revision);
	return reason != NULL;
}

static enum cause own_cause(const struct stack_view *view)
{
	const struct record *record = view->record;
	bool undeclared = is_undeclared(view);
	bool expired = record->expires && is_due(view, record->expires);
	owned(char) ambiguity = undeclared ? takeover_ambiguity_of_removal(view) : NULL;

	if (undeclared && !record->paused && !ambiguity && !is_held(view))
		return REMOVED;
	if (expired)
		return EXPIRED;
	if (!undeclared)
		return STAYS;
	return record->paused ? PAUSED : ambiguity ? AMBIGUOUS : HELD;
}

bool removal_spares(const struct stack_view *view)
{
	return view->record && record_is_in_service(view->record) && own_cause(view) <= HELD;
}

/* A child's data depends on its parent's snapshot, so it is held and ended with that parent. */
static enum cause cause_of(const struct stack_view *view)
{
	enum cause cause = own_cause(view);

	if (!parent_of(view->record))
		return cause;

	struct stack_view parent = parent_view(view);

	if (!removal_spares(&parent))
		return cause == STAYS			? ORPHANED :
		       cause == HELD || cause == PAUSED ? REMOVED :
							  cause;
	if (cause == EXPIRED || own_cause(&parent) == STAYS)
		return cause;
	return view->record->expires > view->situation->now ? STAYS : EXPIRED;
}

static size_t count_live_children(const struct stack_view *view)
{
	size_t count = 0;

	list_each (entry, view->situation->records)
		count += record_is_live(entry->value) &&
			 text_equal(parent_of(entry->value), view->name);
	return count;
}

/* The data of a stack that has been lasting is kept for a while, however the stack ends. */
static int64_t time_to_keep(const struct stack_view *view)
{
	return view->record->was_lasting ? view->situation->keep_removed_s : 0;
}

static void remove_stack(const struct stack_view *view)
{
	const struct release *release = view->record->release,
			     *successor = takeover_successor(view);
	int64_t keep_s = time_to_keep(view);
	struct action *action = NULL;

	if (successor) {
		action = add_commit_action(view, ACTION_DESTROY, "renamed to '%s'",
					   successor->spec->name);
		action->successor = text_copy(successor->spec->name);
		keep_s = MAX(keep_s, KEEP_FOR_RENAME_S);
	} else if (release->terms.origin.kind == ORIGIN_REQUEST) {
		action = add_record_action(view, ACTION_DESTROY, "its request no longer stands");
	} else if (release->terms.origin.kind == ORIGIN_PULL) {
		owned(char) origin = origin_describe(&release->terms.origin);

		action = add_record_action(view, ACTION_DESTROY,
					   "%s is closed, or no longer asks for it", origin);
	} else if (view->wanted) {
		action = add_commit_action(view, ACTION_DESTROY, "its parent changed");
	} else {
		action = add_commit_action(view, ACTION_DESTROY, "gone from %s", release->file);
	}
	action->keep_s = keep_s;
}

static void end(const struct stack_view *view, enum cause cause)
{
	size_t children = count_live_children(view);

	if (cause == REMOVED)
		remove_stack(view);
	else if (cause == EXPIRED)
		add_record_action(view, ACTION_EXPIRE, "its time is up")->keep_s = time_to_keep(
			view);
	else
		add_record_action(view, ACTION_EXPIRE, "its parent '%s' is ending",
				  parent_of(view->record));
	if (children > 0)
		defer_action(view, "%zu of its children must go first", children);
}

/* Returns true if the hold has yet to be recorded. After that the stack runs like any other. */
static bool hold(const struct stack_view *view)
{
	const char *recorded = view->record->hold.reason;
	owned(char) reason = recorded ? text_copy(recorded) : too_many_at_once(view);

	remove_stack(view);
	defer_action(view, "held until 'paddock confirm %s': %s", view->name, reason);
	if (!recorded)
		add_commit_action(view, ACTION_HOLD, "%s", reason);
	return !recorded;
}

/* Only a commit can settle this, so nothing is recorded, and the stack runs on meanwhile. */
static bool defer_ambiguous_removal(const struct stack_view *view)
{
	owned(char) ambiguity = takeover_ambiguity_of_removal(view);

	remove_stack(view);
	defer_action(view, "%s", ambiguity)->blocked = true;
	return false;
}

static bool lift_hold(const struct stack_view *view)
{
	if (!view->record->hold.reason || !view->wanted ||
	    !record_is_version_of(view->record, view->wanted))
		return false;
	add_commit_action(view, ACTION_KEEP, "it is declared again");
	return true;
}

/* An expired stack stays gone until its own declaration changes, or goes too. */
static void plan_expired(const struct stack_view *view)
{
	const struct release *wanted = view->wanted;

	if (is_gone_from_git(view))
		add_commit_action(view, ACTION_SWEEP, "its spec is gone, and so is its tombstone")
			->record_only = true;
	else if (wanted &&
		 !text_equal(wanted->terms.own_digest, view->record->release->terms.own_digest))
		add_commit_action(view, ACTION_RENEW, "its spec changed")->record_only = true;
}

/* While Git cannot be read, nobody knows whether the stack has been declared again. */
static void plan_kept_data(const struct stack_view *view)
{
	if (git_is_trusted(view) && !takeover_successor(view) &&
	    is_due(view, view->record->kept_until))
		add_record_action(view, ACTION_ERASE, "its data has been kept for long enough");
}

static bool plan_running(const struct stack_view *view)
{
	enum cause cause = cause_of(view);

	switch (cause) {
	case STAYS:
		return lift_hold(view);
	case PAUSED:
		remove_stack(view);
		defer_until_resumed(view);
		return false;
	case AMBIGUOUS:
		return defer_ambiguous_removal(view);
	case HELD:
		return hold(view);
	case REMOVED:
	case EXPIRED:
	case ORPHANED:
		break;
	}
	end(view, cause);
	return true;
}

static void resume_removal(const struct stack_view *view, enum action_kind kind)
{
	if (back_off_is_over(view, view->record->retry_at))
		add_record_action(view, kind, "finishing the removal");
}

bool removal_plan(const struct stack_view *view)
{
	switch (view->record->state) {
	case RECORD_PROVISIONING:
	case RECORD_PROVISION_FAILED:
	case RECORD_READY:
	case RECORD_REPAIR_FAILED:
	case RECORD_UPDATING:
	case RECORD_UPDATE_FAILED:
	case RECORD_ROLLING_BACK:
	case RECORD_ROLLBACK_FAILED:
		return plan_running(view);
	case RECORD_DESTROYING:
		resume_removal(view, ACTION_DESTROY);
		break;
	case RECORD_EXPIRING:
		resume_removal(view, ACTION_EXPIRE);
		break;
	case RECORD_ERASING:
		resume_removal(view, ACTION_ERASE);
		break;
	case RECORD_WAITING:
		if (is_gone_from_git(view))
			add_commit_action(view, ACTION_DESTROY, "removed before its turn came")
				->record_only = true;
		break;
	case RECORD_EXPIRED:
		plan_expired(view);
		break;
	case RECORD_REMOVED:
		plan_kept_data(view);
		break;
	}
	return true;
}

void removal_plan_orphans(const struct situation *situation, struct plan *plan)
{
	if (!situation->leftovers)
		return;
	list_each (name, situation->leftovers) {
		struct stack_view view = stack_view_of(situation, plan, *name);

		if ((view.record && record_is_live(view.record)) || map_get(&plan->actions, *name))
			continue;
		add_record_action(&view, ACTION_SWEEP, "found on the machine with no record")
			->orphan = true;
	}
}
