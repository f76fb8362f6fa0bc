#include "plan/transition.h"

#include "base/text.h"
#include "model/release_head.h"
#include "model/secret_generations.h"
#include "plan/data_transition.h"
#include "plan/record_state.h"
#include "plan/service_failures.h"
#include "plan/start_transition.h"
#include "spec/stack/ports.h"

enum {
	US_PER_S = 1000 * 1000,
	BACK_OFF_MAX_S = 15 * 60,
	/* An update that the machine keeps failing must not keep the old release down. */
	UPDATE_ATTEMPTS = 3,
	/* The same for one that keeps being interrupted, as when it takes the machine down. */
	INTERRUPTED_UPDATE_ATTEMPTS = 6,
	/* Caps a restriction's back-off, since the stack has too much meanwhile. */
	RESTRICT_FAILURES_COUNTED = 3,
};

static int64_t after_back_off(unsigned failures, int64_t now)
{
	int64_t wait_s = (int64_t)1 << MIN(failures, 16U);

	return now + MIN(wait_s, BACK_OFF_MAX_S);
}

static struct record *record_allotted(const struct action *action)
{
	struct record *record = xalloc(sizeof(*record));

	record->name = text_copy(action->stack);
	record->incarnation = text_copy(action->allotment.incarnation);
	record->uid = action->allotment.uid;
	record->queue_position = action->allotment.queue_position;
	return record;
}

/* Drops the ports, the stops and the pins of what the release no longer has. */
static void drop_leftovers(struct record *record)
{
	struct strings stopped = { 0 };
	struct ports ports = { 0 };
	struct pairs images = { 0 };
	scoped(service_ports) listening = { 0 };

	service_ports_of_stack(&listening, record->release->spec);
	list_each (port, &listening)
		if (!port->publish.port && record_port(record, port->name))
			ports_add(&ports, port->name, record_port(record, port->name));
	list_each (service, &record->release->spec->services) {
		if (record_image(record, service))
			pairs_set(&images, service->image, record_image(record, service));
		for (unsigned replica = 1; replica <= service->replicas; replica++)
			if (service->type != SERVICE_JOB &&
			    record_is_stopped(record, service->name, replica))
				strings_addf(&stopped, "%s/%u", service->name, replica);
	}
	strings_sort(&stopped);
	strings_release(&record->stopped);
	ports_release(&record->ports);
	pairs_release(&record->images);
	record->images = images;
	record->stopped = stopped;
	record->ports = ports;
}

static void succeed(struct record *record, int64_t now)
{
	data_become_ready(record, now);
	record->was_ready = true;
	release_set(&record->fallback, NULL);
	record_forget_failures(record);
	drop_leftovers(record);
	service_failures_drop_leftovers(record);
	secret_generations_drop_leftovers(record);
	record_enter(record, RECORD_READY, NULL);
}

static void give_up_update(struct record *record, const struct outcome *outcome)
{
	failed_update_release(&record->failed_update);
	record->failed_update = (struct failed_update){
		.digest = text_copy(record->release->digest),
		.revision = text_copy(release_head(record->release)),
		.reason = text_copy(outcome->summary),
		.culprit = text_copy(outcome->culprit),
		.attempt = outcome->span,
	};
}

/* Missing data is not the release's fault, so `failures` stays. The wait still doubles. */
static void fail_for_lack_of_data(struct record *record, const struct outcome *outcome, int64_t now)
{
	int64_t failed_at = record->attempt.ended_us / US_PER_S;
	int64_t waited_s = failed_at ? record->retry_at - failed_at : 0;

	record->retry_at = now + MIN(2 * MAX(waited_s, 1), BACK_OFF_MAX_S);
	record_enter(record, record_state_after_failure(record->state), outcome);
}

static void fail(struct record *record, enum action_kind kind, const struct outcome *outcome,
		 int64_t now)
{
	record->failures++;
	record->retry_at = 0;
	record_enter(record, record_state_after_failure(record->state), outcome);
	if (kind == ACTION_UPDATE && (!outcome->transient || record->failures >= UPDATE_ATTEMPTS))
		give_up_update(record, outcome);
	else if (kind != ACTION_PROVISION || outcome->transient)
		record->retry_at = after_back_off(record->failures, now);
}

/* The first interruption is resumed at once. An action that keeps being killed backs off. */
static void interrupt(struct record *record, int64_t now)
{
	record->retry_at = record->failures++ ? after_back_off(record->failures, now) : now;
}

static void interrupt_converging(struct record *record, enum action_kind kind,
				 const struct outcome *outcome, int64_t now)
{
	if (kind == ACTION_UPDATE && record->failures + 1 >= INTERRUPTED_UPDATE_ATTEMPTS)
		fail(record, kind, outcome, now);
	else
		interrupt(record, now);
}

/* Whatever has stopped, or runs by an outdated definition, is brought up by the next action. */
static void end_restriction(struct record *record, const struct outcome *outcome, int64_t now)
{
	if (outcome->result == RESULT_OK) {
		record->restricting = RESTRICTING_NOTHING;
		record->failures = 0;
		record->retry_at = now;
		return;
	}
	if (outcome->result == RESULT_FAILED)
		record_enter(record, record_state_after_failure(record->state), outcome);
	record->failures = MIN(record->failures, RESTRICT_FAILURES_COUNTED);
	interrupt(record, now);
}

/* What made the stack fail is gone, so an update that has failed may be tried again too. */
static void end_recreation(struct record *record, int64_t now)
{
	/* The snapshots may be lost too. Each stays in the record only while a child uses it. */
	snapshots_retire(&record->snapshots);
	failed_update_release(&record->failed_update);
	record->failures = 0;
	record->retry_at = now;
}

/* The record stays, as a tombstone or for the kept data. Its release stays for comparison. */
static void finish_removal(struct record *record, int64_t now)
{
	bool expiring = record->state == RECORD_EXPIRING;

	if (expiring)
		record->expires = record->expires ? MIN(record->expires, now) : now;
	if (expiring && !record->kept_until)
		ports_release(&record->ports);
	record_enter(record, expiring ? RECORD_EXPIRED : RECORD_REMOVED, NULL);
	record->ended_proven = false;
	release_set(&record->fallback, NULL);
	failed_update_release(&record->failed_update);
	data_finish_removal(record);
	strings_release(&record->stopped);
	record_forget_failures(record);
}

static void end_snapshot(struct snapshots *snapshots, const struct action *action,
			 const struct outcome *outcome, int64_t now)
{
	bool taken = outcome->result == RESULT_OK;

	if (taken)
		snapshots_add(snapshots, action->allotment.snapshot, now, &action->state);
	text_set(&snapshots->failure, outcome->result == RESULT_FAILED ? outcome->summary : NULL);
	snapshots->failures = taken ? 0 : snapshots->failures + 1;
	snapshots->retry_at = snapshots->failure || snapshots->failures > 1 ?
				      after_back_off(snapshots->failures, now) :
				      0;
}

/* These actions keep the state. If one is left half done, a repair follows and finishes it. */
static void end_maintenance(struct record *record, const struct action *action,
			    const struct outcome *outcome, int64_t now)
{
	if (action->kind == ACTION_SNAPSHOT)
		end_snapshot(&record->snapshots, action, outcome, now);
	/* A migration has stopped the stack, which must start again even if it had failed. */
	if (action->kind == ACTION_MIGRATE && record_is_live(record))
		record->retry_at = now;
	if (outcome->result != RESULT_OK && record->state == RECORD_READY)
		interrupt(record, now);
}

/* After a failure, services of either release may be running. */
static void note_base_images(struct record *record, const struct outcome *outcome)
{
	if (outcome->result == RESULT_OK)
		strings_release(&record->base_images);
	list_each (reference, &outcome->base_images)
		strings_add_once(&record->base_images, *reference);
}

/* The actions whose outcome decides the next state. */
static void end_lifecycle_action(struct record *record, const struct action *action,
				 const struct outcome *outcome, int64_t now)
{
	if (outcome->never_began && record_is_removed(record) && record->failures == 0)
		record_enter(record, RECORD_REMOVED, NULL);
	else if (outcome->result == RESULT_INTERRUPTED)
		interrupt_converging(record, action->kind, outcome, now);
	else if (outcome->lacks_data && action->kind == ACTION_UPDATE)
		fail_for_lack_of_data(record, outcome, now);
	else if (outcome->result == RESULT_FAILED)
		fail(record, action->kind, outcome, now);
	else if (action_ends_stack(action->kind))
		finish_removal(record, now);
	else
		succeed(record, now);
}

static void end(struct record *record, const struct action *action, const struct outcome *outcome,
		int64_t now)
{
	if (outcome->checks.count > 0) {
		pairs_release(&record->checks);
		pairs_extend(&record->checks, &outcome->checks);
	}
	data_end_action(record, action, outcome, now);
	switch (action->kind) {
	case ACTION_PROVISION:
	case ACTION_UPDATE:
	case ACTION_ROLLBACK:
	case ACTION_REPAIR:
	case ACTION_WAKE:
	case ACTION_DESTROY:
	case ACTION_EXPIRE:
	case ACTION_ERASE:
		note_base_images(record, outcome);
		end_lifecycle_action(record, action, outcome, now);
		break;
	case ACTION_RESTRICT:
		end_restriction(record, outcome, now);
		break;
	case ACTION_RECREATE:
		if (outcome->result != RESULT_FAILED)
			end_recreation(record, now);
		break;
	case ACTION_SNAPSHOT:
	case ACTION_CHECKPOINT:
	case ACTION_RESTORE:
	case ACTION_RESET:
	case ACTION_FORK:
	case ACTION_COPY:
	case ACTION_MIGRATE:
	case ACTION_RENEW:
	case ACTION_ROTATE:
	case ACTION_REFRESH:
	case ACTION_SLEEP:
	case ACTION_RESTART:
	case ACTION_SWEEP:
		end_maintenance(record, action, outcome, now);
		break;
	case ACTION_VERIFY:
	case ACTION_SERVICE:
	case ACTION_BACKUP:
	case ACTION_PIN:
	case ACTION_WAIT:
	case ACTION_ADMIT:
	case ACTION_HOLD:
	case ACTION_KEEP:
	case ACTION_CONFIRM:
	case ACTION_PAUSE:
	case ACTION_RESUME:
	case ACTION_CRON:
	case ACTION_HEALTH:
	case ACTION_FOLLOW:
	case ACTION_MINT:
	case ACTION_REVOKE:
	case ACTION_REQUEST:
	case ACTION_WITHDRAW:
	case ACTION_RUN:
	case ACTION_TURN:
	case ACTION_SIGNOFF:
	case ACTION_LANDING:
	case ACTION_TRY:
	case ACTION_MERGE:
	case ACTION_PROPOSE:
	case ACTION_EXEC:
	case ACTION_FORWARD:
	case ACTION_SIGNIN:
	case ACTION_SHARE:
	case ACTION_KEY:
	case ACTION_SECRET:
	case ACTION_REJECT:
	case ACTION_SHUTDOWN:
		break;
	}
}

static bool drops_the_record(const struct record *record, const struct action *action,
			     const struct outcome *outcome)
{
	if (outcome->result != RESULT_OK)
		return false;
	return action->kind == ACTION_ERASE ||
	       (action->kind == ACTION_DESTROY && !record->kept_until) ||
	       (record->state == RECORD_EXPIRED && action->record_only &&
		(action->kind == ACTION_RENEW || action->kind == ACTION_SWEEP));
}

struct record *record_next(const struct record *record, const struct action *action,
			   const struct outcome *outcome, int64_t now)
{
	bool starts = outcome->result == RESULT_STARTED;
	bool creates = starts && (action->kind == ACTION_PROVISION || action->kind == ACTION_WAIT);

	if (record ? drops_the_record(record, action, outcome) : !creates)
		return NULL;

	struct record *next = record ? record_copy(record) : record_allotted(action);

	if (starts)
		record_start_action(next, action, now);
	else
		end(next, action, outcome, now);
	record_assert_valid(next);
	return next;
}

/* A stack that expires with its data kept leaves two records: this one, and its tombstone. */
static struct record *split_off_kept_data(struct record *tombstone)
{
	struct record *kept = record_copy(tombstone);

	kept->state = RECORD_REMOVED;
	tombstone->kept_until = 0;
	checkpoints_release(&tombstone->checkpoints);
	ports_release(&tombstone->ports);
	return kept;
}

static void file_record(struct map *records, struct record *record, struct strings *touched)
{
	owned(char) key = record_key(record);

	/* This can replace only the same stack's record in RECORD_WAITING. */
	record_free(map_put(records, key, record));
	strings_add(touched, key);
}

void records_advance(struct map *records, const struct action *action,
		     const struct outcome *outcome, int64_t now, struct strings *touched)
{
	bool takes_over = action->predecessor && outcome->result == RESULT_STARTED;
	const char *old_key = takes_over ? action->predecessor : action->stack;
	owned(record) old = old_key ? map_remove(records, old_key) : NULL;
	struct record *next = old_key ? record_next(old, action, outcome, now) : NULL;
	owned(char) key = next ? record_key(next) : NULL;

	if (old && !text_equal(key, old_key))
		strings_add(touched, old_key);
	if (!next)
		return;
	if (next->state == RECORD_EXPIRED && next->kept_until)
		file_record(records, split_off_kept_data(next), touched);
	file_record(records, next, touched);
}
