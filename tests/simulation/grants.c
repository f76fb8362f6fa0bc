/* No stack has more than is allowed now. What is allowed comes from the catalogue's tables alone.
 */
#include "base/text.h"
#include "simulation.h"

static int kind_of(const char *name)
{
	return text_index(name, names, NAMES);
}

static struct grants grants_of(const struct release *release)
{
	const struct stack *spec = release->spec;

	return (struct grants){ spec->secrets.count > 0, spec->egress.count > 0,
				spec->github.count > 0, spec->capacity.memory_bytes };
}

/* The policy of the parent on the main branch, if the reconciler can know it; or NULL. */
static const struct policy *policy_for(const struct simulation *simulation, int kind)
{
	if (kind < FIRST_CHILD || !simulation->desired ||
	    simulation->declared[PARENT] == UNDECLARED || simulation->broken == PARENT)
		return NULL;
	return &policies[simulation->declared[PARENT]];
}

static bool is_within(const struct grants *grants, const struct grants *limit)
{
	return grants->secret <= limit->secret && grants->egress <= limit->egress &&
	       grants->github <= limit->github &&
	       (!limit->memory_bytes || grants->memory_bytes <= limit->memory_bytes);
}

static bool are_allowed(const struct simulation *simulation, int kind, const struct grants *grants)
{
	const struct policy *policy = policy_for(simulation, kind);

	if (kind != PARENT && simulation->desired &&
	    map_get(&simulation->desired->releases, names[kind])) {
		struct grants own = asked[simulation->declared[kind]];

		own.memory_bytes = 0;
		if (!is_within(grants, &own))
			return false;
	}
	return is_within(grants, &hosts[simulation->host].grants) &&
	       (!policy || is_within(grants, &policy->grants));
}

static void begin_bringing_up(struct simulation *simulation, const struct record *record)
{
	struct presence *presence = &simulation->machine[kind_of(record->name)];
	const struct grants given = grants_of(record->release);

	promise(simulation, are_allowed(simulation, kind_of(record->name), &given),
		"nothing is started with more than is allowed now");
	promise(simulation, !record->suspended, "a stack that waits for room is not started");
	/* Until the action has succeeded, processes of the release before may still be there. */
	presence->running = true;
	presence->secret_file = given.secret;
	presence->grants.secret |= given.secret;
	presence->grants.egress |= given.egress;
	presence->grants.github |= given.github;
	presence->grants.memory_bytes = given.memory_bytes;
}

static void follow_expiry(struct simulation *simulation, const struct action *action,
			  struct presence *presence)
{
	const struct release *release = action->release;
	bool pushed = release && release->terms.origin.kind == ORIGIN_PULL &&
		      release->revision[39] != presence->head;
	/* This stack's `ttl` comes and goes, and begins with the release that brings it. */
	bool gains_ttl = kind_of(action->stack) == THIRD && action->kind < ACTION_REPAIR;

	if (action->kind == ACTION_RENEW || !presence->renewed || pushed || gains_ttl)
		presence->renewed = MAX(presence->renewed, simulation->now);
	if (release)
		presence->head = release->revision[39];
}

void grants_follow(struct simulation *simulation, const struct action *action, enum result result)
{
	const struct record *record = map_get(&simulation->records, action->stack);
	int kind = kind_of(action->stack);

	if (kind < 0 || action->record_only)
		return;

	struct presence *presence = &simulation->machine[kind];

	if (result == RESULT_STARTED)
		follow_expiry(simulation, action, presence);
	if (action->kind <= ACTION_REPAIR && result == RESULT_STARTED) {
		begin_bringing_up(simulation, record);
	} else if (action->kind <= ACTION_REPAIR && result == RESULT_OK) {
		presence->grants = grants_of(record->release);
	} else if (action->kind == ACTION_RESTRICT && result == RESULT_STARTED) {
		presence->stopping = record->restricting == RESTRICTING_BY_STOP ||
				     (presence->secret_file && !grants_of(record->release).secret &&
				      !(record->fallback && grants_of(record->fallback).secret));
	} else if (action->kind == ACTION_RESTRICT && result == RESULT_OK) {
		/* A secret leaves a process only with its end. */
		bool secret = presence->grants.secret;

		presence->running = presence->running && !presence->stopping;
		presence->grants = presence->running ? grants_of(record->release) :
						       (struct grants){ 0 };
		presence->grants.secret = presence->running && secret;
		presence->secret_file = presence->running && presence->secret_file;
	} else if (action_ends_stack(action->kind) && result == RESULT_OK) {
		*presence = (struct presence){ 0 };
	}
}

/* It is losing what it has, by an action under way or by one that failed and is tried again. */
static bool is_being_corrected(const struct record *record)
{
	return record->restricting != RESTRICTING_NOTHING || record_is_ending(record);
}

/* Those that run, and are neither being stopped nor about to be removed after their children. */
static size_t count_running(const struct simulation *simulation, int first_kind)
{
	size_t count = 0;

	for (int kind = first_kind; kind < NAMES; kind++) {
		const struct record *record = map_get(&simulation->records, names[kind]);

		count += simulation->machine[kind].running && !is_being_corrected(record) &&
			 (kind != PARENT || simulation->declared[PARENT] != UNDECLARED);
	}
	return count;
}

static void check_expiry(const struct simulation *simulation, int kind, const struct record *record)
{
	const struct policy *limits[] = { &hosts[simulation->host], policy_for(simulation, kind) };
	int64_t ttl_s = record->release->spec->ttl_s;

	for (size_t i = 0; i < ARRAY_SIZE(limits); i++)
		if (limits[i] && limits[i]->ttl_s)
			ttl_s = MIN(ttl_s, limits[i]->ttl_s);
	promise(simulation, !ttl_s || record->expires <= simulation->machine[kind].renewed + ttl_s,
		"nothing lives longer than is allowed now, and only a push or a user renews it");
}

void grants_check(const struct simulation *simulation)
{
	const struct policy *policy = policy_for(simulation, FIRST_CHILD);

	for (int kind = 0; kind < NAMES; kind++) {
		const struct record *record = map_get(&simulation->records, names[kind]);

		if (!record || !record_is_live(record) || is_being_corrected(record))
			continue;
		promise(simulation,
			are_allowed(simulation, kind, &simulation->machine[kind].grants),
			"no process keeps what has been withdrawn");
		promise(simulation, !record->suspended || !simulation->machine[kind].running,
			"a stack that waits for room does not run");
		check_expiry(simulation, kind, record);
	}
	promise(simulation,
		count_running(simulation, PARENT) <= hosts[simulation->host].max &&
			(!policy || count_running(simulation, FIRST_CHILD) <= policy->max),
		"no more stacks run than are allowed now");
}

bool grants_lack_room(const struct simulation *simulation, const struct record *record)
{
	const struct policy *policy = policy_for(simulation, kind_of(record->name));

	return count_running(simulation, PARENT) >= hosts[simulation->host].max ||
	       (policy && count_running(simulation, FIRST_CHILD) >= policy->max);
}
