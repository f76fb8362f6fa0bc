#include "plan/cleanup.h"

#include "base/text.h"
#include "model/request.h"
#include "spec/stack/data_policies.h"

/* A child needs it, or one of a child's checkpoints does, or a fork that is about to start. */
static bool is_in_use(const struct situation *situation, const char *snapshot)
{
	list_each (entry, situation->records) {
		const struct record *record = entry->value;

		if (record_is_live(record) &&
		    (text_equal(record->clone.snapshot, snapshot) ||
		     checkpoints_need_snapshot(&record->checkpoints, snapshot)))
			return true;
	}
	if (!situation->requests)
		return false;
	list_each (entry, situation->requests) {
		const struct stack_request *request = entry->value;

		if (text_equal(request->fork.clone.snapshot, snapshot))
			return true;
	}
	return false;
}

static void list_unused_snapshots(const struct stack_view *view, struct strings *ids)
{
	const struct snapshots *snapshots = &view->record->snapshots;

	list_each (snapshot, snapshots) {
		bool newest = snapshot == &snapshots->items[snapshots->count - 1];

		if (!is_in_use(view->situation, snapshot->id) &&
		    (!newest || is_due(view, snapshot->taken_at + SNAPSHOT_FRESH_S)))
			strings_add(ids, snapshot->id);
	}
}

static char *name_checkpoints(const struct checkpoints *checkpoints, const struct strings *ids)
{
	scoped(strings) names = { 0 };

	list_each (checkpoint, checkpoints)
		if (strings_contain(ids, checkpoint->id))
			strings_add(&names, checkpoint->name);
	return strings_join(&names, ", ");
}

void cleanup_plan(const struct stack_view *view)
{
	const struct record *record = view->record;
	unsigned keep = checkpoint_policy_keep(&record->release->spec->checkpoints);
	scoped(strings) ids = { 0 };

	list_unused_snapshots(view, &ids);
	if (ids.count > 0) {
		struct action *sweep = add_record_action(view, ACTION_SWEEP,
							 "%zu snapshot%s no longer used", ids.count,
							 plural(ids.count));

		strings_extend(&sweep->unused_snapshots, &ids);
		return;
	}
	checkpoints_list_surplus(&record->checkpoints, keep, &ids);
	if (ids.count > 0) {
		owned(char) names = name_checkpoints(&record->checkpoints, &ids);
		struct action *sweep = add_record_action(
			view, ACTION_SWEEP,
			"deleting checkpoint%s %s, since 'checkpoints.keep' is %u",
			plural(ids.count), names, keep);

		strings_extend(&sweep->unused_checkpoints, &ids);
	}
}
