#include "workflow/runs.h"

#include <string.h>

#include "base/text.h"
#include "workflow/driver.h"
#include "workflow/run_log.h"
#include "workflow/run_stacks.h"
#include "workflow/try_step.h"
#include "workflow/turn_step.h"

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
	owned(char) stack = run_first_stack(run);
	scoped(error) err = { 0 };

	forget_oldest(runs);
	run_stacks_add(&runs->parts, run, stack, false);
	run_log_event(&(struct run_log){ ledger, run }, ACTION_RUN, RESULT_OK, why);
	loop_wake(runs->parts.loop);
	if (!reply)
		return;

	const struct run *first = run->group ? map_get(ledger_runs(ledger), run->group) : NULL;

	if (ledger_flush(ledger, &err) < 0)
		reply_error(reply, &err);
	else
		reply_result(reply, runs_report(runs, first ? first : run, false));
}

int runs_start(struct runs *runs, const struct run_order *order, struct reply reply,
	       struct error *err)
{
	if (tracker_require_main(runs->parts.tracker, err) < 0)
		return -1;
	if (!*order->task || strlen(order->task) > TASK_MAX)
		return error_set(err, FAULT_INPUT, "the task has %zu bytes; it takes 1 to %d",
				 strlen(order->task), TASK_MAX);
	run_starts_add(runs->starts, order, reply);
	return 0;
}

static struct driver *driver_of(struct runs *runs, struct run *run)
{
	if (!map_get(&runs->drivers, run->id))
		map_put(&runs->drivers, run->id, driver_new(&runs->parts, run));
	return map_get(&runs->drivers, run->id);
}

static bool is_running_attempt(const struct run *run, const struct run *other)
{
	return other->phase == RUN_RUNNING && (other == run || run_is_rival(run, other));
}

int runs_stop(struct runs *runs, const struct run *run, const char *actor, struct error *err)
{
	const struct map *all = ledger_runs(runs->parts.ledger);
	owned(char) reason = text_format("%s has stopped it", actor);
	const char *undecided = NULL;
	size_t running = 0;

	if (tracker_require_main(runs->parts.tracker, err) < 0)
		return -1;
	list_each (entry, all) {
		if (!is_running_attempt(run, entry->value))
			continue;
		if (driver_is_delivering(driver_of(runs, entry->value)))
			return error_set(err, FAULT_TRANSIENT,
					 "run %s is landing at this moment, and cannot be stopped",
					 entry->key);
		running++;
	}
	if (running == 0)
		return error_set(err, FAULT_INPUT, "run %s has ended already, as %s", run->id,
				 run_phase_name(run->phase));
	list_each (entry, all)
		if (is_running_attempt(run, entry->value) &&
		    !driver_stop(driver_of(runs, entry->value), reason))
			undecided = entry->key;
	if (ledger_flush(runs->parts.ledger, err) < 0)
		return -1;
	if (!undecided)
		return 0;
	error_set(err, FAULT_TRANSIENT, "run %s may have landed already; it stops if it has not",
		  undecided);
	return error_hint(err, "'paddock workflow status %s' tells how it has ended", undecided);
}

/* Why the run has to stop, for the caller to free; or NULL. */
static char *find_reason_to_stop(const struct runs *runs, const struct run *run)
{
	const struct api_key *key = NULL;
	scoped(error) ended = { 0 };

	if (run->api_key && keyring_by_id(runs->parts.keyring, run->api_key, &key, &ended) < 0)
		return text_copy("the key that started it has been revoked, or has expired");
	list_each (entry, ledger_runs(runs->parts.ledger))
		if (run_is_rival(run, entry->value) && run_has_won(entry->value))
			return text_format("attempt %s was signed off first", entry->key);
	return NULL;
}

static void advance(struct runs *runs, struct run *run)
{
	struct driver *driver = driver_of(runs, run);
	owned(char) reason = find_reason_to_stop(runs, run);

	run_stacks_observe(&runs->parts, run);
	driver_pass(driver, reason);
}

void runs_pass(struct runs *runs)
{
	list_each (entry, ledger_runs(runs->parts.ledger)) {
		struct run *run = entry->value;

		if (run->phase == RUN_RUNNING)
			advance(runs, run);
		else
			driver_free(map_remove(&runs->drivers, run->id));
	}
}

static json_t *list_attempts(const struct runs *runs, const struct run *run)
{
	json_t *ids = json_array();

	list_each (entry, ledger_runs(runs->parts.ledger))
		if (entry->value == run || run_is_rival(run, entry->value))
			json_array_append_new(ids, json_string(entry->key));
	return ids;
}

json_t *runs_report(const struct runs *runs, const struct run *run, bool notes)
{
	const struct driver *driver = map_get(&runs->drivers, run->id);
	bool active = driver && run->phase == RUN_RUNNING;
	json_t *report = run_to_json(run);

	json_object_del(report, "definition");
	json_object_del(report, "api_key");
	json_object_del(report, "requests");
	if (run->group)
		json_object_set_new(report, "attempts", list_attempts(runs, run));
	json_object_set_new(report, "activity", json_text(active ? driver_activity(driver) : NULL));
	for (size_t i = 0; notes && i < run->turns.count; i++) {
		owned(char) note = node_read_note(runs->parts.node, run, i + 1);

		json_object_set_new(json_array_get(json_object_get(report, "turns"), i), "note",
				    json_text(note));
	}
	return report;
}

static struct run_step *find_turn(const struct runs *runs, const char *incarnation)
{
	list_each (entry, &runs->drivers) {
		struct run_step *step = driver_turn(entry->value);

		if (step && incarnation && text_equal(step->run->incarnation, incarnation))
			return step;
	}
	return NULL;
}

bool runs_has_turn(const struct runs *runs, const char *incarnation)
{
	return incarnation && find_turn(runs, incarnation);
}

int runs_count_actions(struct runs *runs, const char *incarnation, unsigned more, struct error *err)
{
	list_each (entry, &runs->drivers) {
		struct run_step *step = driver_turn(entry->value);

		if (step && run_request_of(step->run, incarnation))
			return turn_step_count_actions(step, more, err);
	}
	return 0;
}

int runs_count_commits(struct runs *runs, const char *incarnation, unsigned commits,
		       struct error *err)
{
	return turn_step_count_commits(find_turn(runs, incarnation), commits, err);
}

void runs_try(struct runs *runs, const char *incarnation, struct reply reply)
{
	scoped(error) err = { 0 };

	if (try_step_start(find_turn(runs, incarnation), reply, &err) < 0)
		reply_error(&reply, &err);
}

void runs_add_fork(struct runs *runs, const char *incarnation, const char *fork)
{
	struct run_step *step = find_turn(runs, incarnation);

	if (!step)
		return;

	owned(char) why = text_format("fork '%s' ends with the run", fork);

	run_stacks_add(&runs->parts, step->run, fork, true);
	run_log_event(&step->log, ACTION_TRY, RESULT_OK, why);
}

struct runs *runs_new(const struct workflow_parts *parts)
{
	struct runs *runs = xalloc(sizeof(*runs));

	runs->parts = *parts;
	runs->starts = run_starts_new(&runs->parts, record_run, runs);
	return runs;
}

void runs_free(struct runs *runs)
{
	run_starts_free(runs->starts);
	map_release_with(&runs->drivers, driver_free);
	free(runs);
}
