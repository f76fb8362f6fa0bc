#include "workflow/turn_step.h"

#include "base/text.h"
#include "desired/requests.h"
#include "ledger/transcripts.h"
#include "workflow/run_stacks.h"

/* What a turn may take beyond the persona's own time. */
enum { MARGIN_S = 20 * 60 };

static bool exceeds_bound(const struct run_step *step, unsigned total)
{
	unsigned bound = step->run->workflow->autonomy_actions;

	return bound && total > bound;
}

static int refuse_excess(const struct run_step *step, unsigned total, struct error *err)
{
	return error_set(err, FAULT_DENIED,
			 "that would make %u commits, restarts, checkpoints and forks in this "
			 "turn, and 'autonomy_actions' is %u",
			 total, step->run->workflow->autonomy_actions);
}

int turn_step_count_actions(struct run_step *step, unsigned more, struct error *err)
{
	unsigned total = step->turn.commits + step->turn.actions + more;

	if (exceeds_bound(step, total))
		return refuse_excess(step, total, err);
	step->turn.actions += more;
	return 0;
}

int turn_step_count_commits(struct run_step *step, unsigned commits, struct error *err)
{
	if (exceeds_bound(step, commits + step->turn.actions))
		return refuse_excess(step, commits + step->turn.actions, err);
	step->turn.commits = commits;
	return 0;
}

/* Only now are the commits known for certain, since the persona controls its git. */
static void refuse_if_excessive(const struct run_step *step, struct turn *turn)
{
	unsigned actions = step->turn.actions;

	if (!exceeds_bound(step, turn->commits + actions))
		return;
	turn->refusal = text_format("it made %u commit%s and %u other action%s, and "
				    "'autonomy_actions' is %u",
				    turn->commits, plural(turn->commits), actions, plural(actions),
				    step->run->workflow->autonomy_actions);
	turn->verdict = TURN_REFUSED;
	turn->commits = 0;
	text_set(&turn->head, run_head(step->run));
	text_set(&turn->touched, NULL);
}

/* These two add to the transcript's entry for the next commit. A turn's output is in the logs. */
static void transcribe_start(const struct run_step *step, const struct persona *persona)
{
	owned(json) details = json_pack("{ss so so}", "persona", persona->name, "argv",
					json_from_strings(&persona->command.argv), "task",
					json_text(step->run->task));

	transcripts_add(ledger_transcripts(step->parts->ledger), details);
}

static void transcribe_end(const struct run_step *step, const struct turn *turn)
{
	owned(char) note = node_read_note(step->parts->node, step->run, step->run->turns.count);
	owned(json) details = json_pack("{ss ss ss so}", "persona", turn->persona, "verdict",
					turn_verdict_name(turn->verdict), "head", turn->head,
					"note", json_text(note));

	transcripts_add(ledger_transcripts(step->parts->ledger), details);
}

/* Takes over what the turn holds. */
static void record_turn(struct run_step *step, struct turn *taken)
{
	refuse_if_excessive(step, taken);

	struct turn *turn = list_add(&step->run->turns);

	*turn = *taken;
	turn->actions = step->turn.actions;
	text_set(&turn->stack, step->stack);
	*taken = (struct turn){ 0 };

	owned(char) summary = turn_describe(turn);
	owned(char) signoff = text_format("%s approves %.7s", turn->persona, turn->head);

	if (run_stacks_request(step->parts, step->run, step->stack))
		requests_move(tracker_requests(step->parts->tracker), step->stack, turn->head);
	transcribe_end(step, turn);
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

	step->turn.worker = NULL;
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
			 run_stacks_why_failing(record));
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

	owned(json) arguments = json_pack(
		"{ss ss so so so}", "persona", persona->name, "data_dir", parts->setup->data_dir,
		"run", run_to_json(run), "record", record_to_json(record), "verify",
		json_text(verified ? "passed" : run_stacks_why_failing(record)));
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
	transcribe_start(step, persona);
	if (run_log_begin(&step->log, ACTION_TURN, step->activity, err) < 0)
		return -1;
	step->turn.worker = worker_start(loop_events(parts->loop), WORKER_NODE, &request);
	return 0;
}
