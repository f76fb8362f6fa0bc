#include "scheduler/concurrency.h"

static bool is_lasting(const struct release *release)
{
	return release && stack_is_lasting(release->spec);
}

/* A stack that is gaining a `ttl` counts as lasting for as long as it may be rolled back. */
static bool is_for_lasting_stack(const struct concurrency *concurrency, const struct action *action)
{
	const struct record *record = map_get(concurrency->records, action->stack);

	return record ? is_lasting(record->release) || is_lasting(record->fallback) :
			is_lasting(action->release);
}

/* Counts the open operations that began after a moment, on the action's kind of stack. */
static size_t count_of_same_kind(const struct concurrency *concurrency, const struct action *action,
				 int64_t since_ms)
{
	bool lasting = is_for_lasting_stack(concurrency, action);
	size_t count = 0;

	list_each (entry, concurrency->operations) {
		const struct operation *operation = entry->value;

		count += operation->state != OPERATION_ENDED && operation->began_ms > since_ms &&
			 is_for_lasting_stack(concurrency, operation->action) == lasting;
	}
	return count;
}

static bool is_others_turn(const struct concurrency *concurrency, const struct action *action)
{
	list_each (entry, concurrency->operations) {
		const struct operation *operation = entry->value;

		if (action->takes_turns && operation->action->takes_turns)
			return true;
	}
	return false;
}

bool concurrency_has_room(const struct concurrency *concurrency, const struct action *action)
{
	size_t room = OPERATIONS_MAX +
		      (action_is_urgent(action->kind) ? OPERATIONS_KEPT_FOR_URGENT : 0);

	/* Kept data that is on its way into the pool cannot be taken over yet. */
	if (action->predecessor && map_get(concurrency->operations, action->predecessor))
		return false;
	return !map_get(concurrency->operations, action->stack) &&
	       !is_others_turn(concurrency, action) &&
	       (action->record_only || count_of_same_kind(concurrency, action, INT64_MIN) < room);
}

bool concurrency_must_pace(const struct concurrency *concurrency, const struct action *action,
			   int64_t now_ms)
{
	return !action->record_only && !action_is_urgent(action->kind) &&
	       count_of_same_kind(concurrency, action, now_ms - OPERATION_STARTUP_MS) >=
		       concurrency->starting_max;
}

/* The action would leave the stack in another state than the operation under way does. */
static bool has_other_goal(const struct record *record, const struct action *action)
{
	if (action->kind == ACTION_ROLLBACK)
		return !record_is_rolling_back(record);
	return action_is_stop(action) ||
	       (action->release && !release_equal(action->release, record->release));
}

struct preemption concurrency_preemption(const struct record *record,
					 const struct action *under_way,
					 const struct action *action)
{
	const struct preemption none = { 0 };

	if (action_ends_stack(under_way->kind))
		return none;
	if (action_ends_stack(action->kind))
		return (struct preemption){ "the stack is being removed" };
	if (action->kind == ACTION_RESTRICT)
		return under_way->kind == ACTION_RESTRICT ?
			       none :
			       (struct preemption){ "the stack has more than is allowed" };
	if (!action_traits(under_way)->preemptible || !has_other_goal(record, action))
		return none;
	return (struct preemption){ action_is_stop(action) ? "a service is being stopped" :
							     "a newer commit overtook it",
				    .after_grace = true };
}
