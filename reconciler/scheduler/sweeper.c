#include "scheduler/sweeper.h"

#include "base/file.h"
#include "base/log.h"
#include "model/layout.h"
#include "scheduler/scheduler.h"

enum { INTERVAL_MS = 10 * 60 * 1000 };

struct sweeper {
	struct daemon *daemon;
	struct alarm due;
};

static int find_leftovers(const struct daemon *daemon, struct strings *leftovers, struct error *err)
{
	scoped(strings) present = { 0 };

	if (node_list_stacks(daemon->node, &present, err) < 0)
		return -1;
	list_each (name, &present) {
		const struct record *record = ledger_record(daemon->ledger, *name);

		if (!(record && record_is_live(record)) &&
		    !scheduler_operation(daemon->scheduler, *name))
			strings_add(leftovers, *name);
	}
	return 0;
}

static int find_unrecorded(const struct daemon *daemon, struct strings *paths, struct error *err)
{
	owned(char) directory = layout_path(daemon->setup->data_dir, LAYOUT_STACKS);
	scoped(strings) incarnations = { 0 };

	if (directory_list(directory, &incarnations, err) < 0)
		return -1;
	list_each (entry, ledger_records(daemon->ledger))
		strings_remove(&incarnations, ((struct record *)entry->value)->incarnation);
	list_each (incarnation, &incarnations)
		strings_addf(paths, "%s/%s", directory, *incarnation);
	return 0;
}

int sweeper_look(struct sweeper *sweeper, struct error *err)
{
	struct daemon *daemon = sweeper->daemon;

	strings_release(&daemon->leftovers);
	strings_release(&daemon->unrecorded);
	alarm_set(&sweeper->due, INTERVAL_MS);
	loop_wake(daemon->loop);
	if (find_unrecorded(daemon, &daemon->unrecorded, err) < 0)
		return -1;
	return find_leftovers(daemon, &daemon->leftovers, err);
}

static void add_sweeps(const struct map *actions, json_t *operations)
{
	list_each (entry, actions) {
		const struct action *action = entry->value;

		if (action->kind == ACTION_SWEEP || action->kind == ACTION_EXPIRE ||
		    action->kind == ACTION_ERASE)
			json_array_append_new(operations,
					      json_pack("{ss ss# so}", "action",
							action_name(action->kind), "stack",
							action->stack,
							(int)record_key_name_length(action->stack),
							"summary", json_text(action->why)));
	}
}

int sweeper_foresee(const struct sweeper *sweeper, json_t **out, struct error *err)
{
	struct situation situation = daemon_situation(sweeper->daemon);
	scoped(strings) leftovers = { 0 };
	scoped(plan) plan = { 0 };

	if (find_leftovers(sweeper->daemon, &leftovers, err) < 0)
		return -1;
	situation.leftovers = &leftovers;
	plan_make(&situation, &plan);

	json_t *operations = json_array();

	add_sweeps(&plan.actions, operations);
	add_sweeps(&plan.deferred, operations);
	*out = json_pack("{so}", "operations", operations);
	return 0;
}

static void on_due(void *context)
{
	scoped(error) err = { 0 };

	if (sweeper_look(context, &err) < 0)
		log_error(&err);
}

struct sweeper *sweeper_new(struct daemon *daemon)
{
	struct sweeper *sweeper = xalloc(sizeof(*sweeper));

	sweeper->daemon = daemon;
	alarm_init(&sweeper->due, loop_events(daemon->loop), on_due, sweeper);
	alarm_set(&sweeper->due, 0);
	return sweeper;
}

void sweeper_free(struct sweeper *sweeper)
{
	alarm_release(&sweeper->due);
	free(sweeper);
}
