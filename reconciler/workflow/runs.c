#include "workflow/runs.h"

#include <string.h>

#include "base/text.h"
#include "workflow/driver.h"
#include "workflow/run_log.h"
#include "workflow/starts.h"

enum {
	TASK_MAX = 32 << 10,
	/* How many ended runs the ledger keeps. Older ones remain in the trail's history. */
	ENDED_KEPT = 50,
};

struct runs {
	struct workflow_parts parts;
	struct run_starts *starts;
	struct map drivers; /* by the run's id */
};

static void forget_oldest(struct runs *runs)
{
	struct ledger *ledger = runs->parts.ledger;
	const struct run *oldest = NULL;
	size_t ended = 0;

	list_each (entry, ledger_runs(ledger)) {
		const struct run *run = entry->value;

		if (run->phase == RUN_RUNNING)
			continue;
		ended++;
		if (!oldest || run->started < oldest->started)
			oldest = run;
	}
	if (ended < ENDED_KEPT || !oldest)
		return;

	owned(char) id = text_copy(oldest->id);

	node_remove_notes(runs->parts.node, id);
	driver_free(map_remove(&runs->drivers, id));
	ledger_put_run(ledger, id, NULL);
}

static void record_run(struct run *run, const struct reply *reply, void *context)
{
	struct runs *runs = context;
	struct ledger *ledger = runs->parts.ledger;
	owned(char) why = text_format("of workflow '%s'", run->name);
	scoped(error) err = { 0 };

	forget_oldest(runs);
	run_log_event(&(struct run_log){ ledger, run }, ACTION_RUN, RESULT_OK, why);
	loop_wake(runs->parts.loop);
	if (ledger_flush(ledger, &err) < 0)
		reply_error(reply, &err);
	else
		reply_result(reply, runs_report(runs, run, false));
}

int runs_start(struct runs *runs, const char *workflow, const char *task, const char *actor,
	       struct reply reply, struct error *err)
{
	if (tracker_require_main(runs->parts.tracker, err) < 0)
		return -1;
	if (!*task || strlen(task) > TASK_MAX)
		return error_set(err, FAULT_INPUT, "the task has %zu bytes; it takes 1 to %d",
				 strlen(task), TASK_MAX);
	run_starts_add(runs->starts, workflow, task, actor, reply);
	return 0;
}

void runs_pass(struct runs *runs)
{
	list_each (entry, ledger_runs(runs->parts.ledger)) {
		struct run *run = entry->value;

		if (run->phase != RUN_RUNNING) {
			driver_free(map_remove(&runs->drivers, run->id));
			continue;
		}
		if (!map_get(&runs->drivers, run->id))
			map_put(&runs->drivers, run->id, driver_new(&runs->parts, run));
		driver_pass(map_get(&runs->drivers, run->id));
	}
}

json_t *runs_report(const struct runs *runs, const struct run *run, bool notes)
{
	const struct driver *driver = map_get(&runs->drivers, run->id);
	bool active = driver && run->phase == RUN_RUNNING;
	json_t *report = run_to_json(run);

	json_object_del(report, "definition");
	json_object_set_new(report, "activity", json_text(active ? driver_activity(driver) : NULL));
	for (size_t i = 0; notes && i < run->turns.count; i++) {
		owned(char) note = node_read_note(runs->parts.node, run, i + 1);

		json_object_set_new(json_array_get(json_object_get(report, "turns"), i), "note",
				    json_text(note));
	}
	return report;
}

struct runs *runs_new(const struct workflow_parts *parts)
{
	struct runs *runs = xalloc(sizeof(*runs));

	runs->parts = *parts;
	runs->starts = run_starts_new(parts->tracker, record_run, runs);
	return runs;
}

void runs_free(struct runs *runs)
{
	run_starts_free(runs->starts);
	map_release_with(&runs->drivers, driver_free);
	free(runs);
}
