#include "workflow/step.h"

#include "base/text.h"
#include "desired/requests.h"

enum { PUSH_TIMEOUT_MS = 2 * 60 * 1000 };

void run_step_finish(struct run_step *step, const struct error *failure)
{
	if (failure)
		run_log_end(&step->log, RESULT_FAILED, failure->text);
	step->log.persona = NULL;
	step->git = NULL;
	step->worker = NULL;
	step->finished(failure, step->context);
	loop_wake(step->parts->loop);
}

void run_step_end_run(struct run_step *step, enum run_phase phase, const char *reason)
{
	owned(char) why = text_format("%s: %s", run_phase_name(phase), reason);
	scoped(strings) stacks = { 0 };
	scoped(error) already_gone = { 0 };

	step->run->phase = phase;
	text_set(&step->run->reason, reason);
	run_log_event(&step->log, ACTION_RUN, phase == RUN_STOPPED ? RESULT_FAILED : RESULT_OK,
		      why);
	requests_withdraw(tracker_requests(step->parts->tracker), step->stack, ACTOR_PADDOCK,
			  "its run has ended", &stacks, &already_gone);
	loop_wake(step->parts->loop);
}

int run_step_push(struct run_step *step, const char *commit, const char *branch,
		  void (*ended)(const struct subprocess_end *end, void *context), void *context,
		  struct error *err)
{
	const struct subprocess_options options = { .timeout_ms = PUSH_TIMEOUT_MS,
						    .ended = ended,
						    .context = context };
	scoped(process) command = { 0 };

	remote_push_command(&step->parts->setup->remote, commit, branch, &command);
	return subprocess_start(loop_events(step->parts->loop), &command, &options, &step->git,
				err);
}

void run_step_release(struct run_step *step)
{
	subprocess_free(step->git);
	worker_free(step->worker);
	run_log_end(&step->log, RESULT_INTERRUPTED, "the reconciler was stopped");
	free(step->stack);
	free(step->branch);
	free(step->activity);
	free(step->pushed);
	free(step->push_refusal);
}

char *run_step_describe_failure(const struct error *failure)
{
	return failure->hint ? text_format("%s; %s", failure->text, failure->hint) :
			       text_copy(failure->text);
}
