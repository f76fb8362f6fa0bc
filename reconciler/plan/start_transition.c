#include "plan/start_transition.h"

#include "base/text.h"
#include "model/release_head.h"
#include "model/secret_generations.h"
#include "plan/data_transition.h"
#include "plan/record_state.h"
#include "plan/service_failures.h"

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
		record_enter(record, state, NULL);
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
		record_forget_failures(record);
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
		record_forget_failures(record);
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
		record_forget_failures(record);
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
	record_forget_failures(record);
	record_enter(record, state, NULL);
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

/* Snapshots leave the record first, so that no child starts from one. */
static void start_sweep(struct record *record, const struct action *action)
{
	list_each (id, &action->unused_snapshots)
		snapshots_remove(&record->snapshots, *id);
	data_drop_checkpoints(record, action);
}

static void start_repair(struct record *record, const struct action *action)
{
	if (action->release)
		release_set(&record->release, action->release);
}

/* NOLINTNEXTLINE(readability-function-size): it has a case for each kind of action. */
void record_start_action(struct record *record, const struct action *action, int64_t now)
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
		start_sweep(record, action);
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
		start_repair(record, action);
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
