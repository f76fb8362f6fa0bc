#include "scheduler/dry_run.h"

#include "base/text.h"
#include "plan/explain.h"
#include "plan/planner.h"

/* The planner sees only records, where work under way looks like work that was cut short. */
static void mark_under_way(const struct scheduler *scheduler, struct plan *plan)
{
	list_each (entry, &plan->actions) {
		const struct operation *operation = scheduler_operation(scheduler, entry->key);
		struct action *action = entry->value;

		if (operation && operation->action->kind == action->kind && action->release &&
		    release_equal(operation->action->release, action->release))
			text_set(&action->why, "already under way");
	}
}

json_t *scheduler_explain(const struct scheduler *scheduler, const struct desired *desired,
			  const struct map *records)
{
	struct situation situation = scheduler_situation(scheduler);
	scoped(plan) plan = { 0 };

	situation.desired = desired;
	situation.records = records;
	plan_make(&situation, &plan);
	mark_under_way(scheduler, &plan);
	return plan_explain(&situation, &plan);
}

static void add_sweeps(const struct map *actions, json_t *operations)
{
	list_each (entry, actions) {
		const struct action *action = entry->value;

		if (action_traits(action)->housekeeping)
			json_array_append_new(operations,
					      json_pack("{ss ss# so}", "action",
							action_name(action->kind), "stack",
							action->stack,
							(int)record_key_name_length(action->stack),
							"summary", json_text(action->why)));
	}
}

int scheduler_explain_sweep(const struct scheduler *scheduler, json_t **out, struct error *err)
{
	struct situation situation = scheduler_situation(scheduler);
	scoped(strings) leftovers = { 0 };
	scoped(plan) plan = { 0 };

	if (scheduler_find_leftovers(scheduler, &leftovers, err) < 0)
		return -1;
	situation.leftovers = &leftovers;
	plan_make(&situation, &plan);

	json_t *operations = json_array();

	add_sweeps(&plan.actions, operations);
	add_sweeps(&plan.deferred, operations);
	*out = json_pack("{so}", "operations", operations);
	return 0;
}
