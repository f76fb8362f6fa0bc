/* The promises, stated again without the planner's own helpers. */
#include <inttypes.h>

#include "base/text.h"
#include "simulation.h"

void promise(const struct simulation *simulation, bool holds, const char *words)
{
	if (holds)
		return;
	fflush(stdout);
	fprintf(stderr, "broken promise: %s\nseed %" PRIu64 "; pass it as the argument to replay\n",
		words, simulation->seed);
	exit(EXIT_FAILURE);
}

static const struct record *record_of(const struct simulation *simulation, const char *key)
{
	return map_get(&simulation->records, key);
}

static const struct release *declared(const struct simulation *simulation, const char *name)
{
	return simulation->desired ? map_get(&simulation->desired->releases, name) : NULL;
}

static bool runs(const struct record *record)
{
	return record && record_is_live(record) && !record_is_ending(record);
}

static void check_removal(const struct simulation *simulation, const struct action *action,
			  const struct record *record)
{
	const struct desired *desired = simulation->desired;
	const struct origin *origin = &record->release->terms.origin;

	promise(simulation, desired && !declared(simulation, record->name),
		"only what Git no longer declares is removed");
	promise(simulation,
		origin->kind == ORIGIN_MAIN ?
			!desired->problems.count :
			!strings_contain(&desired->unsure, origin->key) &&
				(origin->kind == ORIGIN_REQUEST || desired->knows_pulls),
		"a failed or invalid reading removes nothing");
	promise(simulation,
		!stack_is_lasting(record->release->spec) || action->keep_s >= KEEP_REMOVED_S,
		"a lasting stack's data is kept");
	promise(simulation,
		!record->hold.reason || text_equal(record->hold.confirmed, desired->revision),
		"a held stack goes only when confirmed for this very commit");
}

static void check_action(const struct simulation *simulation, const struct action *action)
{
	const struct record *record = record_of(simulation, action->stack);

	if (action->kind == ACTION_DESTROY && runs(record))
		check_removal(simulation, action, record);
	if (action->kind == ACTION_ERASE && !record_is_ending(record))
		promise(simulation, record->kept_until <= simulation->now,
			"kept data is not erased early");
	if (action->kind == ACTION_PROVISION)
		promise(simulation, !record || record->state == RECORD_WAITING || runs(record),
			"a tombstone holds, and a name is free before it is used again");
	if (action->kind == ACTION_UPDATE && !action->retry)
		promise(simulation,
			!text_equal(action->release->digest, record->failed_update.digest),
			"a release that failed is not tried again unasked");
}

static void check_mass_removal(const struct simulation *simulation, const struct plan *plan)
{
	size_t lasting = 0, going = 0;

	list_each (entry, &simulation->records) {
		const struct action *action = map_get(&plan->actions, entry->key);
		const struct record *record = entry->value;

		if (!runs(record) || !stack_is_lasting(record->release->spec))
			continue;
		lasting++;
		going += action && action->kind == ACTION_DESTROY && !action->successor &&
			 !record->hold.confirmed;
	}
	promise(simulation, going < 2 || 2 * going <= lasting,
		"most lasting stacks never go at once unconfirmed");
}

void promises_check_plan(const struct simulation *simulation, const struct plan *plan)
{
	list_each (entry, &plan->actions)
		check_action(simulation, entry->value);
	check_mass_removal(simulation, plan);
	list_each (entry, &simulation->records) {
		const struct action *action = map_get(&plan->actions, entry->key);
		const struct record *record = entry->value;

		if (!runs(record) || !record->expires)
			continue;
		if (record->expires <= simulation->now)
			promise(simulation, action && action_ends_stack(action->kind),
				"what has expired is ended, whatever Git says");
		else
			promise(simulation,
				action || (plan->wake_at && plan->wake_at <= record->expires),
				"the loop wakes for every expiry");
	}
}

static void check_child(const struct simulation *simulation, const struct record *child)
{
	const struct record *parent = record_of(simulation, child->release->spec->parent);
	bool kept = false;

	promise(simulation,
		runs(parent) && text_equal(parent->incarnation, child->clone.incarnation),
		"a parent outlives its children");
	list_each (snapshot, &parent->snapshots)
		kept = kept || text_equal(snapshot->id, child->clone.snapshot);
	promise(simulation, kept, "a snapshot outlives the children that rest on it");
	promise(simulation, child->expires != 0, "a child always expires");
}

void promises_check_records(const struct simulation *simulation)
{
	list_each (entry, &simulation->records) {
		const struct record *record = entry->value;

		list_each (other, &simulation->records)
			promise(simulation,
				other == entry ||
					((struct record *)other->value)->uid != record->uid ||
					record->state == RECORD_EXPIRED ||
					((struct record *)other->value)->state == RECORD_EXPIRED,
				"no two records share a user or its data");
		if (record_is_live(record) && record->release->spec->parent)
			check_child(simulation, record);
	}
}

/* A tombstone names its incarnation, but accounts for no data. */
static bool is_accounted_for(const struct simulation *simulation, const char *incarnation)
{
	list_each (entry, &simulation->records) {
		const struct record *record = entry->value;

		if (record->state != RECORD_EXPIRED && text_equal(record->incarnation, incarnation))
			return true;
	}
	return false;
}

void promises_check_data(struct simulation *simulation, const struct action *action)
{
	const struct record *record = record_of(simulation, action->stack);
	struct strings *lasting = &simulation->lasting_data;

	if (runs(record) && stack_is_lasting(record->release->spec) &&
	    !strings_contain(lasting, record->incarnation))
		strings_add(lasting, record->incarnation);
	for (size_t i = lasting->count; i-- > 0;) {
		owned(char) incarnation = text_copy(lasting->items[i]);

		if (is_accounted_for(simulation, incarnation))
			continue;
		promise(simulation, action->kind == ACTION_ERASE,
			"data that has been lasting leaves the records only by being erased");
		strings_remove(lasting, incarnation);
	}
}

/* A new stack claims the data of one that never ran, while another stack with data is undeclared.
 */
static bool is_in_doubt(const struct simulation *simulation)
{
	const struct record *renamed = record_of(simulation, names[RENAMED]);
	bool undeclared = false;

	list_each (entry, &simulation->records)
		undeclared = undeclared ||
			     (runs(entry->value) && !declared(simulation, entry->key));
	return undeclared && declared(simulation, names[RENAMED]) && !runs(renamed);
}

void promises_check_settled(const struct simulation *simulation)
{
	list_each (entry, &simulation->records)
		promise(simulation,
			!record_is_live(entry->value) || declared(simulation, entry->key) ||
				is_in_doubt(simulation),
			"in the end, nothing runs that is not declared");
	list_each (entry, &simulation->desired->releases) {
		const struct record *record = record_of(simulation, entry->key);
		const struct record *parent = record_of(simulation, "shop");
		const struct release *wanted = entry->value;

		if (!record) {
			promise(simulation,
				wanted->spec->renamed_from ?
					is_in_doubt(simulation) :
					wanted->spec->parent &&
						(!parent || parent->state != RECORD_READY ||
						 !declared(simulation, "shop")),
				"in the end, all that is declared has started or has a place in line");
		} else if (record->suspended) {
			promise(simulation, grants_lack_room(simulation, record),
				"in the end, no stack waits for room that is there");
		} else if (record_is_live(record)) {
			promise(simulation,
				record->state == RECORD_READY &&
					release_equal(record->release, wanted) &&
					map_get(&simulation->observed.stacks, entry->key),
				"in the end, what runs is what is declared");
		}
	}
}
