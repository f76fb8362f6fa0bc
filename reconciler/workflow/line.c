#include "workflow/line.h"

#include "base/text.h"
#include "workflow/run_stacks.h"

static bool is_in_line(const struct run *run)
{
	return run->phase == RUN_RUNNING && run->landing > 0;
}

void line_enter(struct run_step *step)
{
	owned(char) why = text_format("%.7s waits for its turn", run_head(step->run));
	uint64_t last = 0;

	list_each (entry, ledger_runs(step->parts->ledger))
		last = MAX(last, ((const struct run *)entry->value)->landing);
	step->run->landing = last + 1;
	run_log_event(&step->log, ACTION_LANDING, RESULT_OK, why);
	run_stacks_withdraw_forks(step->parts, step->run, "its run's turns have ended");
	loop_wake(step->parts->loop);
}

static bool is_to_merge(const struct run *run)
{
	scoped(run_decision) next = run_next(run, RUN_STACK_VERIFIED);

	return next.kind == RUN_NEXT_MERGE;
}

/* A run that is left for a person does not move the main branch, so it waits only for a rival. */
const struct run *line_ahead(const struct run_step *step)
{
	const struct run *run = step->run, *first = run;

	list_each (entry, ledger_runs(step->parts->ledger)) {
		const struct run *other = entry->value;

		if (is_in_line(other) && other->landing < first->landing &&
		    (run_is_rival(run, other) || (is_to_merge(run) && is_to_merge(other))))
			first = other;
	}
	return first == run ? NULL : first;
}

static bool check_lacks_room(const struct ledger *ledger, const struct run *run)
{
	const struct run_check *check = is_in_line(run) ? run_open_check(run) : NULL;
	const struct record *record = check ? ledger_record(ledger, check->stack) : NULL;

	return record && (record->state == RECORD_WAITING || record->suspended);
}

/* Whether any stack of the run, other than that of its open check, still holds room. */
static bool holds_room(const struct ledger *ledger, const struct run *run)
{
	list_each (request, &run->requests) {
		const struct record *record = ledger_record(ledger, request->stack);

		if (record && text_equal(record->incarnation, request->incarnation) &&
		    !record->suspended && !text_equal(request->stack, run_open_check(run)->stack))
			return true;
	}
	return false;
}

/* A run keeps its room for its own check, unless another's check has no other way to get any. */
static bool has_to_make_room(const struct ledger *ledger, const struct run *run)
{
	list_each (entry, ledger_runs(ledger))
		if (check_lacks_room(ledger, entry->value) &&
		    (entry->value == run || !holds_room(ledger, entry->value)))
			return true;
	return false;
}

void line_make_room(struct run_step *step)
{
	if (step->run->gave_up_stack || !has_to_make_room(step->parts->ledger, step->run))
		return;
	step->run->gave_up_stack = true;
	/* The withdrawal's commit stores the run too. */
	ledger_put_run(step->parts->ledger, step->run->id, step->run);
	run_stacks_withdraw(step->parts, step->run, step->stack,
			    "its run is signed off, and a check needs the room");
	loop_wake(step->parts->loop);
}
