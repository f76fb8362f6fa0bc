#include "workflow/try_step.h"

#include "base/text.h"
#include "desired/requests.h"
#include "workflow/run_stacks.h"

/* Each try may add as much to the repository as a turn does. */
enum { TRIES_MAX = 50, EXPORT_TIMEOUT_MS = 15 * 60 * 1000 };

static void serve(struct run_step *step, const char *commit, const char *why)
{
	requests_move(tracker_requests(step->parts->tracker), step->stack, commit);
	run_log_event(&step->log, ACTION_TRY, RESULT_OK, why);
	loop_wake(step->parts->loop);
}

static void on_exported(const struct worker_reply *exported, void *context)
{
	struct run_step *step = context;
	const struct reply reply = step->turn.try_reply;
	const char *commit = json_get_text(exported->result, "commit");

	step->turn.try_worker = NULL;
	if (exported->failure) {
		error_wrap(exported->failure, "cannot try the turn's edits");
		reply_error(&reply, exported->failure);
		return;
	}

	owned(char) why = text_format("the edits of %s, as %.7s", step->log.persona, commit);

	/* The stack may have been taken down meanwhile, and its name be another's. */
	if (run_stacks_request(step->parts, step->run, step->stack))
		serve(step, commit, why);
	reply_result(&reply, json_pack("{ss}", "commit", commit));
}

int try_step_start(struct run_step *step, struct reply reply, struct error *err)
{
	const struct workflow_parts *parts = step->parts;

	if (step->turn.try_worker)
		return error_set(err, FAULT_TRANSIENT, "the turn's edits are being read already");
	if (step->turn.tries == TRIES_MAX)
		return error_set(err, FAULT_DENIED, "a turn may try its edits at most %d times",
				 TRIES_MAX);

	owned(json) arguments = json_pack(
		"{ss so so}", "data_dir", parts->setup->data_dir, "run", run_to_json(step->run),
		"record", record_to_json(ledger_record(parts->ledger, step->stack)));
	const struct worker_request request = {
		.kind = "turn-edits",
		.subject = step->run->id,
		.arguments = arguments,
		.timeout_ms = EXPORT_TIMEOUT_MS,
		.done = on_exported,
		.context = step,
	};

	step->turn.tries++;
	step->turn.try_reply = reply;
	step->turn.try_worker = worker_start(loop_events(parts->loop), WORKER_NODE, &request);
	return 0;
}

bool try_step_undo(struct run_step *step)
{
	const struct stack_request *request = run_stacks_request(step->parts, step->run,
								 step->stack);

	if (!request || text_equal(request->revision, run_head(step->run)))
		return false;
	serve(step, run_head(step->run), "back to the head, since the turn has ended");
	return true;
}
