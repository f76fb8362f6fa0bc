#include "plan/plan.h"

#include "base/text.h"
#include "plan/admission.h"
#include "plan/drift.h"
#include "plan/ending.h"
#include "plan/restriction.h"
#include "plan/room.h"

struct release *situation_wanted(const struct situation *situation, const char *stack)
{
	return situation->desired ? map_get(&situation->desired->releases, stack) : NULL;
}

const char *situation_storage_fault(const struct situation *situation, const char *stack)
{
	return situation->storage_faults ? pairs_get(situation->storage_faults, stack) : NULL;
}

/* A stack that has never been ready is still being provisioned, however many commits it takes. */
static enum action_kind way_up(const struct record *record)
{
	return record_is_proven(record) || record->fallback ? ACTION_UPDATE : ACTION_PROVISION;
}

static bool wants_another_release(const struct subject *subject)
{
	const struct record *record = subject->record;
	const struct release *wanted = subject->wanted;

	if (!wanted || !record_is_version_of(record, wanted) ||
	    release_equal(wanted, record->release) || release_equal(wanted, record->fallback))
		return false;
	return subject->retried || !text_equal(wanted->digest, record->failed_update.digest);
}

static bool must_roll_back(const struct subject *subject)
{
	const struct record *record = subject->record;

	if (!record->fallback || record_is_proven(record))
		return false;
	/* The start of an update clears the refusal, so one that is there is of this release. */
	return release_equal(subject->wanted, record->fallback) || record->failed_update.digest;
}

/* The record's release has not been ready yet: its last attempt failed or was cut short. */
static void resume(const struct subject *subject)
{
	const struct record *record = subject->record;
	bool failed = record_phase(record) == PHASE_FAILED;

	if ((failed && !record->retry_at && !subject->retried) ||
	    !back_off_is_over(subject, record->retry_at))
		return;
	follow_record(subject, way_up(record),
		      failed ? "trying again" : "resuming after an interruption")
		->release = release_ref(record->release);
}

static const char *repair_reason(const struct record *record)
{
	return record->failures ? "the last action did not end well" : "bringing it up to date";
}

/* The record's release has been ready, and is to stay so. */
static void maintain(const struct subject *subject)
{
	const struct record *record = subject->record;
	const char *fault = situation_storage_fault(subject->situation, subject->name);
	owned(char) drift = fault ? text_copy(fault) :
				    drift_describe(record, subject->situation->observed);

	if (record_is_rolling_back(record)) {
		if (back_off_is_over(subject, record->retry_at))
			follow_record(subject, ACTION_ROLLBACK, "finishing the rollback");
	} else if (drift || record_phase(record) == PHASE_FAILED || record->retry_at) {
		if (back_off_is_over(subject, record->retry_at))
			follow_record(subject, ACTION_REPAIR, "%s",
				      drift ? drift : repair_reason(record));
	} else {
		admission_plan_cleanup(subject);
	}
}

static void plan_recorded(const struct subject *subject)
{
	const struct record *record = subject->record;

	if (ending_plan(subject) || record->suspended || subject->situation->awaits_git)
		return;
	if (wants_another_release(subject))
		follow_commit(subject, way_up(record), "changed in %s", subject->wanted->file)
			->release = release_ref(subject->wanted);
	else if (must_roll_back(subject))
		text_set(&follow_record(subject, ACTION_ROLLBACK,
					"returning to the last release that was ready")
				  ->source,
			 record->fallback->revision);
	else if (!record_is_proven(record))
		resume(subject);
	else
		maintain(subject);
}

void plan_make(const struct situation *situation, struct plan *plan)
{
	scoped(pairs) excess = { 0 };

	room_find_excess(situation, plan, &excess);
	list_each (entry, situation->records) {
		struct subject subject = subject_of(situation, plan, entry->key);

		plan_recorded(&subject);
		restriction_plan(&subject, pairs_get(&excess, entry->key));
	}
	admission_plan(situation, plan);
	ending_plan_orphans(situation, plan);
}

void plan_release(struct plan *plan)
{
	map_release_with(&plan->actions, action_free);
	map_release_with(&plan->deferred, action_free);
	plan->wake_at = 0;
}
