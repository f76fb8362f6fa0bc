#include "workflow/turn_step.h"

#include "base/text.h"
#include "desired/requests.h"

/* What a turn may take beyond the persona's own time. */
enum { MARGIN_S = 20 * 60 };

/* Takes over what the turn holds. */
static void record_turn(struct run_step *step, struct turn *taken)
{
	struct turn *turn = list_add(&step->run->turns);

	*turn = *taken;
	*taken = (struct turn){ 0 };

	owned(char) summary = turn_describe(turn);
	owned(char) signoff = text_format("%s approves %.7s", turn->persona, turn->head);

	if (turn->commits > 0)
		requests_move(tracker_requests(step->parts->tracker), step->stack, turn->head);
	run_log_end(&step->log, turn->refusal ? RESULT_FAILED : RESULT_OK, summary);
	if (turn->verdict == TURN_APPROVE &&
	    strings_contain(&step->run->workflow->signoff, turn->persona))
		run_log_event(&step->log, ACTION_SIGNOFF, RESULT_OK, signoff);
}

static bool is_stack_stopped(const struct run_step *step)
{
	const struct record *record = ledger_record(step->parts->ledger, step->stack);

	return record && (record->suspended || record->restricting == RESTRICTING_BY_STOP);
}

static int read_turn(const struct worker_reply *reply, struct turn *turn, struct error *err)
{
	if (reply->ending != WORKER_REPLIED)
		return error_set(err, FAULT_TRANSIENT, "the process for the turn %s", reply->how);
	if (reply->failure)
		return error_set(err, FAULT_TRANSIENT, "%s", reply->failure->text);
	return turn_from_json(reply->result, turn, err);
}

static void on_turn_ended(const struct worker_reply *reply, void *context)
{
	struct run_step *step = context;
	scoped(error) err = { 0 };
	scoped(turn) turn = { 0 };
	bool answered = read_turn(reply, &turn, &err) == 0;

	/* A turn that Paddock has cut short does not count, and is taken again. */
	if ((!answered || turn.refusal) && is_stack_stopped(step)) {
		run_log_end(&step->log, RESULT_INTERRUPTED, "its stack was stopped");
		run_step_finish(step, NULL);
		return;
	}
	if (answered)
		record_turn(step, &turn);
	run_step_finish(step, answered ? NULL : &err);
}

static const char *why_failing(const struct record *record)
{
	if (record->failed_update.reason)
		return record->failed_update.reason;
	return record->reason ? record->reason : "the stack cannot be made from this commit";
}

static int check_stack(const struct run_step *step, const struct record *record, struct error *err)
{
	const struct workflow_parts *parts = step->parts;

	if (ledger_check_env(parts->ledger, record->release, err) < 0)
		return error_wrap(err, "cannot use stack '%s'", step->stack);
	if (!node_lacks_sandbox(parts->node, record))
		return 0;
	/* A reboot brings back only stacks that have been ready, but a turn needs the sandbox. */
	scheduler_hurry(parts->scheduler, step->stack, true);
	return error_set(err, FAULT_TRANSIENT, "stack '%s' is not running: %s", step->stack,
			 why_failing(record));
}

int turn_step_start(struct run_step *step, const struct persona *persona, bool verified,
		    struct error *err)
{
	const struct workflow_parts *parts = step->parts;
	const struct record *record = ledger_record(parts->ledger, step->stack);
	struct run *run = step->run;

	if (check_stack(step, record, err) < 0)
		return -1;
	text_set(&run->incarnation, record->incarnation);

	owned(json) arguments = json_pack("{ss ss so so so}", "persona", persona->name, "data_dir",
					  parts->setup->data_dir, "run", run_to_json(run), "record",
					  record_to_json(record), "verify",
					  json_text(verified ? "passed" : why_failing(record)));
	owned(char) subject = text_format("%s %s", run->id, persona->name);
	const struct worker_request request = {
		.kind = "turn",
		.subject = subject,
		.arguments = arguments,
		.timeout_ms = (persona->timeout_s + MARGIN_S) * 1000,
		.done = on_turn_ended,
		.context = step,
	};

	step->log.persona = persona->name;
	text_move(&step->activity,
		  text_format("turn %zu, %s", run->turns.count + 1, persona->name));
	if (run_log_begin(&step->log, ACTION_TURN, step->activity, err) < 0)
		return -1;
	step->worker = worker_start(loop_events(parts->loop), WORKER_NODE, &request);
	return 0;
}
