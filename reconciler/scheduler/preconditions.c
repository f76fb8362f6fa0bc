#include "scheduler/preconditions.h"

#include "base/clock.h"
#include "base/text.h"
#include "scheduler/data_preconditions.h"

/* The record of a stack that has its data, and is not being removed. */
static int find_live_record(const struct ledger *ledger, const char *stack,
			    const struct record **record, struct error *err)
{
	if (ledger_require_record(ledger, stack, record, err) < 0)
		return -1;

	enum phase phase = record_phase(*record);

	if (phase == PHASE_WAITING)
		return error_set(err, FAULT_INPUT, "stack '%s' is waiting for its turn", stack);
	if (phase == PHASE_EXPIRED || ((*record)->expires && (*record)->expires <= clock_now())) {
		error_set(err, FAULT_INPUT, "stack '%s' has expired", stack);
		return error_hint(err, "'paddock renew %s' starts it afresh", stack);
	}
	if (phase == PHASE_DESTROYING)
		return error_set(err, FAULT_INPUT, "stack '%s' is being removed", stack);
	return 0;
}

int require_running_record(const struct ledger *ledger, const char *stack,
			   const struct record **record, struct error *err)
{
	if (find_live_record(ledger, stack, record, err) < 0)
		return -1;
	if ((*record)->suspended)
		return error_set(err, FAULT_INPUT, "stack '%s' is stopped until there is room: %s",
				 stack, (*record)->suspended);
	if (ledger_check_env(ledger, (*record)->release, err) < 0)
		return error_wrap(err, "cannot use stack '%s'", stack);
	return 0;
}

static int check_service(const struct record *record, const struct action *action,
			 struct error *err)
{
	const struct service *service = stack_service(record->release->spec, action->service);

	if (!service)
		return error_set(err, FAULT_MISSING, "stack '%s' has no service '%s'", record->name,
				 action->service);
	if (action->replica > service->replicas)
		return error_set(err, FAULT_MISSING, "service '%s' has only %u replica%s",
				 service->name, service->replicas, plural(service->replicas));
	return 0;
}

static int check_snapshot(const struct situation *situation, const struct record *record,
			  struct action *action, struct error *err)
{
	const struct release *wanted = situation_wanted(situation, record->name);
	const struct state_choice *state =
		&(wanted ? wanted : record->release)->spec->children.state;

	if (state_choice_is_empty(state)) {
		error_set(err, FAULT_INPUT, "stack '%s' shares no state with children",
			  record->name);
		return error_hint(err, "set 'children.state' to true, or to directories of /state");
	}
	if (record->state != RECORD_READY)
		return error_set(err, FAULT_INPUT, "stack '%s' is not ready", record->name);
	strings_release(&action->state.directories);
	state_choice_copy(&action->state, state);
	return 0;
}

/* Replaces the stack's name by the record key of its kept data: the oldest, if there is more. */
static int check_erase(const struct ledger *ledger, struct action *action, struct error *err)
{
	owned(char) name = text_slice(action->stack, record_key_name_length(action->stack));
	const struct record *oldest = NULL;

	list_each (entry, ledger_records(ledger)) {
		const struct record *record = entry->value;

		if (record_is_removed(record) && text_equal(record->name, name) &&
		    (!oldest || record->kept_until < oldest->kept_until))
			oldest = record;
	}
	if (!oldest)
		return error_set(err, FAULT_MISSING, "no data is kept of a removed stack '%s'",
				 name);
	text_move(&action->stack, record_key(oldest));
	text_set(&action->source, oldest->release->revision);
	return 0;
}

/* It also takes the record key of kept data, and a stack that is suspended. */
static int check_migration(const struct ledger *ledger, struct action *action, struct error *err)
{
	const struct record *record = ledger_record(ledger, action->stack);

	if (!(record && record->state == RECORD_REMOVED) &&
	    find_live_record(ledger, action->stack, &record, err) < 0)
		return -1;
	text_set(&action->source, record->release->revision);
	return 0;
}

static int check_pause(const struct ledger *ledger, struct action *action, struct error *err)
{
	const struct record *record = NULL;
	bool pauses = action->kind == ACTION_PAUSE;

	if (find_live_record(ledger, action->stack, &record, err) < 0)
		return -1;
	if (record->paused == pauses)
		return error_set(err, FAULT_INPUT, "stack '%s' is %s", record->name,
				 pauses ? "paused already" : "not paused");
	text_set(&action->source, record->release->revision);
	action->record_only = true;
	return 0;
}

/* Any other release has yet to pass `verify`, which a restart does not run. */
static int check_restart(const struct record *record, struct error *err)
{
	if (record_is_proven(record) && !record->fallback)
		return 0;
	if (record_phase(record) == PHASE_PROVISIONING) {
		error_set(err, FAULT_INPUT, "stack '%s' is being deployed", record->name);
		return error_hint(err, "'paddock sync %s' waits for that", record->name);
	}
	error_set(err, FAULT_INPUT, "the last deploy of stack '%s' has failed", record->name);
	return error_hint(err, "'paddock sync --retry %s' tries it again", record->name);
}

/* A stack that is stopped, or between two releases, gets the value from its next action. */
static int check_refresh(const struct ledger *ledger, struct action *action, struct error *err)
{
	const struct record *record = NULL;

	if (find_live_record(ledger, action->stack, &record, err) < 0)
		return -1;
	text_set(&action->source, record->release->revision);
	action->record_only = record->suspended || record->fallback || !record_is_proven(record);
	return action->record_only ? 0 : ledger_check_env(ledger, record->release, err);
}

int preconditions_check(const struct ledger *ledger, const struct situation *situation,
			struct action *action, struct error *err)
{
	const struct record *record = NULL;

	if (action->kind == ACTION_ERASE)
		return check_erase(ledger, action, err);
	if (action->kind == ACTION_PAUSE || action->kind == ACTION_RESUME)
		return check_pause(ledger, action, err);
	if (action->kind == ACTION_REFRESH)
		return check_refresh(ledger, action, err);
	if (action->kind == ACTION_MIGRATE)
		return check_migration(ledger, action, err);
	if (ledger_require_record(ledger, action->stack, &record, err) < 0)
		return -1;
	text_set(&action->source, record->release->revision);
	action->record_only = action->kind == ACTION_RENEW && record->state == RECORD_EXPIRED;
	if (action->record_only)
		text_set(&action->why, "it had expired, and is provisioned anew");
	/* A renewal of a stack that is expiring waits for that to end, and then starts it anew. */
	if (action->record_only ||
	    (action->kind == ACTION_RENEW && record->state == RECORD_EXPIRING))
		return 0;
	/* Whoever wants the data of a suspended stack must be able to keep it from expiring. */
	if ((action->kind == ACTION_RENEW ? find_live_record : require_running_record)(
		    ledger, action->stack, &record, err) < 0)
		return -1;
	if (action->kind == ACTION_RENEW && !record->expires)
		return error_set(err, FAULT_INPUT, "stack '%s' has no 'ttl', and never expires",
				 record->name);
	if (action->kind == ACTION_SNAPSHOT)
		return check_snapshot(situation, record, action, err);
	if (action->kind == ACTION_RESTART)
		return check_restart(record, err);
	if (action->kind == ACTION_SERVICE)
		return check_service(record, action, err);
	return data_preconditions_check(situation, record, action, err);
}
