#include "plan/transition.h"

#include "base/text.h"
#include "model/release_head.h"
#include "model/secret_generations.h"
#include "plan/data_transition.h"
#include "plan/service_failures.h"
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

static void forget_failures(struct record *record)
{
	record->failures = 0;
	record->retry_at = 0;
}

static void enter(struct record *record, enum record_state state, const struct outcome *failure)
{
	record->state = state;
	text_set(&record->reason, failure ? failure->summary : NULL);
	text_set(&record->culprit, failure ? failure->culprit : NULL);
	record->attempt = failure ? failure->span : (struct span){ 0 };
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

/* An update does not restart the clock: a changed `ttl` counts from when the first one began. */
static void switch_release(struct record *record, struct release *release, enum record_state state,
			   int64_t now)
{
	int64_t ttl_s = release->spec->ttl_s;
	bool again = record->state != RECORD_WAITING && release_equal(record->release, release);

	release_set(&record->release, release);
	pairs_release(&record->checks);
	record->was_lasting = record->was_lasting || stack_is_lasting(release->spec);
	if (!record->ttl_began || !ttl_s)
		record->ttl_began = ttl_s ? now : 0;
	record->expires = record->ttl_began + ttl_s;
	/* The reason of a failure stays while the same release is tried again. */
	if (again)
		record->state = state;
	else
		enter(record, state, NULL);
}

/* The successor keeps the data, the user id and the ports. Earlier tokens become void. */
static void take_over(struct record *record, const char *name)
{
	if (!text_equal(record->name, name))
		text_set(&record->former_name, record->name);
	text_set(&record->name, name);
	record->kept_until = record->ttl_began = 0;
	record->key_generation++;
}

/* The pull request has a new head. Another try at a head that has failed does not count. */
static bool is_new_push(const struct record *record, const struct release *release)
{
	return record->release && release->terms.origin.kind == ORIGIN_PULL &&
	       !text_equal(release_head(record->release), release_head(release)) &&
	       !text_equal(record->failed_update.revision, release_head(release));
}

static void start_release(struct record *record, const struct action *action, int64_t now)
{
	if (action->predecessor)
		take_over(record, action->stack);
	if (!release_equal(record->release, action->release))
		forget_failures(record);
	if (record_is_proven(record))
		release_set(&record->fallback, record->release);
	/* A push restarts the `ttl`, so an active pull request keeps its preview. */
	if (is_new_push(record, action->release))
		record->ttl_began = 0;
	failed_update_release(&record->failed_update);
	list_each (port, &action->allotment.ports)
		ports_add(&record->ports, port->service, port->number);
	data_start_release(record, action, now);
	list_each (pin, &action->allotment.images)
		if (record_lacks_pin(record, pin->key, action->retry))
			pairs_set(&record->images, pin->key, pin->value);
	switch_release(record, action->release,
		       record->fallback ? RECORD_UPDATING : RECORD_PROVISIONING, now);
}

static void start_rollback(struct record *record, int64_t now)
{
	if (!record_is_rolling_back(record))
		forget_failures(record);
	switch_release(record, record->fallback, RECORD_ROLLING_BACK, now);
}

/* The record loses the grants before the machine does, so no later action can bring them back. */
static void start_restriction(struct record *record, const struct restriction *restriction)
{
	if (restriction->release) {
		release_set(&record->release, restriction->release);
		if (record->expires)
			record->expires = MIN(record->expires,
					      record->ttl_began + record->release->spec->ttl_s);
	}
	if (restriction->fallback)
		release_set(&record->fallback, restriction->fallback);
	list_each (reference, &restriction->images) {
		pairs_remove(&record->images, *reference);
		strings_remove(&record->base_images, *reference);
	}
	if (restriction->suspended)
		text_set(&record->suspended, restriction->suspended);
	if (record->restricting == RESTRICTING_NOTHING)
		forget_failures(record);
	record->restricting = MAX(record->restricting,
				  restriction->stops ? RESTRICTING_BY_STOP : RESTRICTING_IN_PLACE);
}

static void start_removal(struct record *record, const struct action *action,
			  enum record_state state, int64_t now)
{
	if (record_is_ending(record))
		return;
	record->ended_proven = record_is_proven(record);
	if (action->keep_s)
		record->kept_until = now + action->keep_s;
	hold_release(&record->hold);
	text_set(&record->suspended, NULL);
	record->paused = false;
	record->restricting = RESTRICTING_NOTHING;
	forget_failures(record);
	enter(record, state, NULL);
}

/* A stop is recorded first and holds until a start, so that no repair undoes it. */
static void start_service_verb(struct record *record, const struct action *action)
{
	const struct service *service = stack_service(record->release->spec, action->service);

	if (!service || service->type == SERVICE_JOB)
		return;
	for (unsigned replica = 1; replica <= service->replicas; replica++) {
		owned(char) instance = text_format("%s/%u", service->name, replica);

		if (action->replica && action->replica != replica)
			continue;
		strings_remove(&record->stopped, instance);
		if (action->verb == VERB_STOP)
			strings_add(&record->stopped, instance);
	}
	strings_sort(&record->stopped);
}

static void start_renewal(struct record *record, int64_t now)
{
	if (!record_is_live(record))
		return;
	record->ttl_began = now;
	record->expires = now + record->release->spec->ttl_s;
}

static void start_waiting(struct record *record, const struct action *action)
{
	release_set(&record->release, action->release);
	record->state = RECORD_WAITING;
	text_set(&record->reason, action->why);
}

static void start(struct record *record, const struct action *action, int64_t now)
{
	switch (action->kind) {
	case ACTION_PROVISION:
	case ACTION_UPDATE:
		start_release(record, action, now);
		break;
	case ACTION_ROLLBACK:
		start_rollback(record, now);
		break;
	case ACTION_RESTRICT:
		start_restriction(record, &action->restriction);
		break;
	case ACTION_ADMIT:
		text_set(&record->suspended, NULL);
		break;
	case ACTION_SERVICE:
		start_service_verb(record, action);
		break;
	case ACTION_RENEW:
		start_renewal(record, now);
		break;
	case ACTION_ROTATE:
		record->key_generation++;
		break;
	case ACTION_REFRESH:
		secret_generation_raise(record, action->secret);
		break;
	case ACTION_DESTROY:
		start_removal(record, action, RECORD_DESTROYING, now);
		break;
	case ACTION_EXPIRE:
		start_removal(record, action, RECORD_EXPIRING, now);
		break;
	case ACTION_ERASE:
		start_removal(record, action, RECORD_ERASING, now);
		break;
	case ACTION_PIN:
		pairs_extend(&record->images, &action->allotment.images);
		break;
	case ACTION_HOLD:
		text_set(&record->hold.reason, action->why);
		break;
	case ACTION_KEEP:
		hold_release(&record->hold);
		break;
	case ACTION_CONFIRM:
		text_set(&record->hold.confirmed, action->source);
		break;
	case ACTION_PAUSE:
	case ACTION_RESUME:
		record->paused = action->kind == ACTION_PAUSE;
		break;
	case ACTION_CRON:
	case ACTION_HEALTH:
		service_failures_note(record, action);
		break;
	case ACTION_SWEEP:
		/* They leave the record first, so that no child starts from one. */
		list_each (id, &action->unused_snapshots)
			snapshots_remove(&record->snapshots, *id);
		data_drop_checkpoints(record, action);
		break;
	case ACTION_CHECKPOINT:
		data_drop_checkpoints(record, action);
		break;
	case ACTION_RESET:
		data_start_reset(record, action);
		break;
	case ACTION_WAIT:
		start_waiting(record, action);
		break;
	case ACTION_REPAIR:
		if (action->release)
			release_set(&record->release, action->release);
		break;
	case ACTION_RECREATE:
	case ACTION_VERIFY:
	case ACTION_SLEEP:
	case ACTION_WAKE:
	case ACTION_RESTART:
	case ACTION_SNAPSHOT:
	case ACTION_RESTORE:
	case ACTION_FORK:
	case ACTION_COPY:
	case ACTION_BACKUP:
	case ACTION_MIGRATE:
	case ACTION_FOLLOW:
	case ACTION_MINT:
	case ACTION_REVOKE:
	case ACTION_REQUEST:
	case ACTION_WITHDRAW:
	case ACTION_RUN:
	case ACTION_TURN:
	case ACTION_SIGNOFF:
	case ACTION_MERGE:
	case ACTION_EXEC:
	case ACTION_FORWARD:
	case ACTION_KEY:
	case ACTION_SECRET:
	case ACTION_REJECT:
	case ACTION_SHUTDOWN:
		break;
	}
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
	forget_failures(record);
	drop_leftovers(record);
	service_failures_drop_leftovers(record);
	secret_generations_drop_leftovers(record);
	enter(record, RECORD_READY, NULL);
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
	enter(record, record_state_after_failure(record->state), outcome);
}

static void fail(struct record *record, enum action_kind kind, const struct outcome *outcome,
		 int64_t now)
{
	record->failures++;
	record->retry_at = 0;
	enter(record, record_state_after_failure(record->state), outcome);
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
		enter(record, record_state_after_failure(record->state), outcome);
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
	enter(record, expiring ? RECORD_EXPIRED : RECORD_REMOVED, NULL);
	record->ended_proven = false;
	release_set(&record->fallback, NULL);
	failed_update_release(&record->failed_update);
	data_finish_removal(record);
	strings_release(&record->stopped);
	forget_failures(record);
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
		if (!strings_contain(&record->base_images, *reference))
			strings_add(&record->base_images, *reference);
}

/* The actions whose outcome decides the next state. */
static void end_lifecycle_action(struct record *record, const struct action *action,
				 const struct outcome *outcome, int64_t now)
{
	if (outcome->never_began && record_is_removed(record) && record->failures == 0)
		enter(record, RECORD_REMOVED, NULL);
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
	case ACTION_MERGE:
	case ACTION_EXEC:
	case ACTION_FORWARD:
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
		start(next, action, now);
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
