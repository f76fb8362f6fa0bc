#include "workflow/runs.h"

#include <string.h>

#include "base/clock.h"
#include "base/random.h"
#include "base/text.h"
#include "base/tree.h"
#include "desired/submissions.h"
#include "workflow/charter.h"
#include "workflow/driver.h"
#include "workflow/notes.h"

enum {
	ID_BYTES = 4,
	TASK_MAX = 32 << 10,
	/* Older ones remain in the history of the audit branch. */
	ENDED_KEPT = 50,
};

struct runs {
	struct daemon *daemon;
	struct map drivers; /* by the run's id */
};

static void forget_oldest(struct runs *runs)
{
	struct ledger *ledger = runs->daemon->ledger;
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
	owned(char) notes = notes_directory(runs->daemon->setup->data_dir, id);
	scoped(error) ignored = { 0 };

	tree_remove(notes, &ignored);
	driver_free(map_remove(&runs->drivers, id));
	ledger_put_run(ledger, id, NULL);
}

/* A run whose stack has been asked for. The run is recorded once that request is. */
struct run_start {
	struct runs *runs;
	struct run *run;
	struct reply reply;
};

static void record_run(struct runs *runs, struct run *run)
{
	struct daemon *daemon = runs->daemon;
	owned(char) stack = run_stack(run);
	owned(action) action = action_new(ACTION_RUN, stack, run->actor, run->basis);
	scoped(pairs) trailers = { 0 };

	action->why = text_format("of workflow '%s'", run->name);
	pairs_set(&trailers, TRAILER_RUN, run->id);
	forget_oldest(runs);
	ledger_put_run(daemon->ledger, run->id, run);
	ledger_tell(daemon->ledger, action, RESULT_OK, &trailers);
	loop_wake(daemon->loop);
}

static void on_stack_requested(const struct strings *stacks UNUSED, struct error *failure,
			       void *context)
{
	struct run_start *start = context;
	struct run *run = start->run;
	scoped(error) err = { 0 };

	if (failure) {
		text_move(&failure->place,
			  text_format("%s:%u:%u", run->file, run->workflow->stack->at.line,
				      run->workflow->stack->at.column));
		error_wrap(failure, "cannot request the workflow's stack");
		reply_error(&start->reply, failure);
		run_free(run);
	} else {
		record_run(start->runs, run);
		if (ledger_flush(start->runs->daemon->ledger, &err) < 0)
			reply_error(&start->reply, &err);
		else
			reply_result(&start->reply, runs_report(start->runs, run, false));
	}
	free(start);
}

/* Takes the run, and sees to the reply. */
static void request_stack(struct runs *runs, struct run *run, struct reply reply)
{
	owned(json) document = yaml_node_to_json(run->workflow->stack);
	owned(char) spec = json_canonical(document);
	owned(char) name = run_stack(run);
	struct run_start *start = xalloc(sizeof(*start));
	const struct submission_order order = { { .spec = spec, .name = name },
						.actor = run->actor,
						.done = on_stack_requested,
						.context = start };
	scoped(error) err = { 0 };

	*start = (struct run_start){ runs, run, reply };
	if (submissions_add(tracker_submissions(runs->daemon->tracker), &order, &err) < 0)
		on_stack_requested(NULL, &err, start);
}

int runs_start(struct runs *runs, const char *workflow, const char *task, const char *actor,
	       struct reply reply, struct error *err)
{
	struct daemon *daemon = runs->daemon;
	owned(run) run = xalloc(sizeof(*run));

	if (tracker_require_main(daemon->tracker, err) < 0)
		return -1;
	if (!*task || strlen(task) > TASK_MAX)
		return error_set(err, FAULT_INPUT, "the task has %zu bytes; it takes 1 to %d",
				 strlen(task), TASK_MAX);
	*run = (struct run){ .id = random_hex(ID_BYTES),
			     .name = text_copy(workflow),
			     .task = text_copy(task),
			     .actor = text_copy(actor),
			     .started = clock_now(),
			     .basis = text_copy(tracker_main(daemon->tracker)->revision) };
	if (charter_read(ledger_repo(daemon->ledger), daemon->setup->config->path, run, err) < 0)
		return -1;
	request_stack(runs, take(run), reply);
	return 0;
}

void runs_pass(struct runs *runs)
{
	list_each (entry, ledger_runs(runs->daemon->ledger)) {
		struct run *run = entry->value;

		if (run->phase != RUN_RUNNING) {
			driver_free(map_remove(&runs->drivers, run->id));
			continue;
		}
		if (!map_get(&runs->drivers, run->id))
			map_put(&runs->drivers, run->id, driver_new(runs->daemon, run));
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
		owned(char) note = note_read(runs->daemon->setup->data_dir, run, i + 1);

		json_object_set_new(json_array_get(json_object_get(report, "turns"), i), "note",
				    json_text(note));
	}
	return report;
}

struct runs *runs_new(struct daemon *daemon)
{
	struct runs *runs = xalloc(sizeof(*runs));

	runs->daemon = daemon;
	return runs;
}

void runs_free(struct runs *runs)
{
	map_release_with(&runs->drivers, driver_free);
	free(runs);
}
