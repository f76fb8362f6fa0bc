#include "plan/planner.h"

#include <assert.h>

#include "base/text.h"
#include "plan/admission.h"
#include "plan/cleanup.h"
#include "plan/drift.h"
#include "plan/removal.h"
#include "plan/restriction.h"
#include "plan/room.h"
#include "plan/service_failures.h"
#include "plan/sleep.h"

/* A stack that has never been ready is still being provisioned, however many commits it takes. */
static enum action_kind deploy_kind(const struct record *record)
{
	return record_is_proven(record) || record->fallback ? ACTION_UPDATE : ACTION_PROVISION;
}

static bool wants_another_release(const struct stack_view *view)
{
	const struct record *record = view->record;
	const struct release *wanted = view->wanted;

	if (!wanted || !record_is_version_of(record, wanted) ||
	    release_equal(wanted, record->release) || release_equal(wanted, record->fallback))
		return false;
	return view->retried || !text_equal(wanted->digest, record->failed_update.digest);
}

static bool must_roll_back(const struct stack_view *view)
{
	const struct record *record = view->record;

	/* The start of an update clears `failed_update`, so if it is set, it is about this one. */
	return release_equal(view->wanted, record->fallback) || record->failed_update.digest;
}

static void roll_back(const struct stack_view *view)
{
	struct action *action = add_record_action(view, ACTION_ROLLBACK,
						  "returning to the last release that was ready");

	text_set(&action->source, view->record->fallback->revision);
}

/* The record's release has not been ready yet: its last attempt failed or was cut short. */
static void resume(const struct stack_view *view)
{
	const struct record *record = view->record;
	bool failed = record_phase(record) == PHASE_FAILED;

	if ((failed && !record->retry_at && !view->retried) ||
	    !back_off_is_over(view, record->retry_at))
		return;
	add_record_action(view, deploy_kind(record),
			  failed ? "trying again" : "resuming after an interruption")
		->release = release_ref(record->release);
}

static const char *repair_reason(const struct record *record)
{
	return record->failures ? "the last action did not end well" : "bringing it up to date";
}

static void tidy_up(const struct stack_view *view)
{
	if (service_failures_plan(view))
		return;
	cleanup_plan(view);
	if (!map_get(&view->plan->actions, view->name))
		sleep_plan_falling_asleep(view);
}

/* A mirror that was made anew lacks rewritten commits, and Git may have the files in others. */
static void repair(const struct stack_view *view, const char *why)
{
	struct action *action = add_record_action(view, ACTION_REPAIR, "%s", why);
	const struct release *running = view->record->release;

	if (view->record->state != RECORD_REPAIR_FAILED || !release_equal(view->wanted, running) ||
	    !record_is_version_of(view->record, view->wanted) ||
	    !release_moved_head(running, view->wanted))
		return;
	action->release = release_ref(view->wanted);
	text_set(&action->source, view->wanted->revision);
}

/* The record's release has been ready: repairs it if needed, or else tidies up. */
static void maintain(const struct stack_view *view)
{
	const struct record *record = view->record;
	const char *fault = situation_storage_fault(view->situation, view->name);
	owned(char) drift = fault ? text_copy(fault) :
				    drift_describe(record, view->situation->observed);

	if (sleep_plan_waking(view))
		return;
	if (drift || record->state == RECORD_REPAIR_FAILED || record->retry_at) {
		if (back_off_is_over(view, record->retry_at))
			repair(view, drift ? drift : repair_reason(record));
	} else if (drift_has_outdated_sandbox(record, view->situation->observed)) {
		add_record_action(view, ACTION_REPAIR,
				  "restarting it in the sandbox of this version")
			->takes_turns = true;
	} else {
		tidy_up(view);
	}
}

/* Plans for a running stack for which Git has no new release. */
static void plan_by_state(const struct stack_view *view)
{
	switch (view->record->state) {
	case RECORD_PROVISIONING:
	case RECORD_PROVISION_FAILED:
		resume(view);
		break;
	case RECORD_UPDATING:
	case RECORD_UPDATE_FAILED:
		if (must_roll_back(view))
			roll_back(view);
		else
			resume(view);
		break;
	case RECORD_ROLLING_BACK:
	case RECORD_ROLLBACK_FAILED:
		if (back_off_is_over(view, view->record->retry_at))
			add_record_action(view, ACTION_ROLLBACK, "finishing the rollback");
		break;
	case RECORD_READY:
	case RECORD_REPAIR_FAILED:
		maintain(view);
		break;
	case RECORD_DESTROYING:
	case RECORD_EXPIRING:
	case RECORD_WAITING:
	case RECORD_EXPIRED:
	case RECORD_REMOVED:
	case RECORD_ERASING:
		assert(!"removal_plan() handles these states");
	}
}

/* A push to another repository is the work of its own author, not of the spec's. */
static void deploy(const struct stack_view *view)
{
	struct action *action = add_commit_action(view, deploy_kind(view->record), "changed in %s",
						  view->wanted->file);
	const struct pair *head = release_moved_head(view->record->release, view->wanted);

	action->release = release_ref(view->wanted);
	if (!head)
		return;

	const char *author = pairs_get(&view->situation->desired->authors, head->value);

	text_move(&action->why, text_format("%s moved to %.7s", head->key, head->value));
	/* The author of a pull request answers for its preview. */
	if (author && !view->wanted->terms.origin.repo)
		text_move(&action->actor, text_format("git:%s", author));
}

static void plan_recorded(const struct stack_view *view)
{
	const struct record *record = view->record;

	if (removal_plan(view) || record->suspended || view->situation->awaits_git)
		return;
	/* An update may have to wait for its turn, and a sleeping stack's callers should not. */
	if (record->state == RECORD_READY && !record->retry_at && sleep_plan_waking(view))
		return;
	if (wants_another_release(view)) {
		deploy(view);
		if (record->paused)
			defer_until_resumed(view);
		else if (view->wanted->sources.obstacle)
			defer_action(view, "%s", view->wanted->sources.obstacle);
		else
			return;
	}
	plan_by_state(view);
}

void plan_make(const struct situation *situation, struct plan *plan)
{
	scoped(pairs) excess = { 0 };

	room_find_excess(situation, plan, &excess);
	list_each (entry, situation->records) {
		struct stack_view view = stack_view_of(situation, plan, entry->key);

		plan_recorded(&view);
		restriction_plan(&view, pairs_get(&excess, entry->key));
	}
	admission_plan(situation, plan);
	removal_plan_orphans(situation, plan);
}
