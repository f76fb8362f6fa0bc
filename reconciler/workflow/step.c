#include "workflow/step.h"

#include <string.h>

#include "base/text.h"
#include "forge/markdown.h"
#include "workflow/run_stacks.h"

enum { TITLE_MAX = 72, PUSH_TIMEOUT_MS = 2 * 60 * 1000 };

static void close_turn(struct open_turn *turn)
{
	const struct open_turn closed = *turn;

	*turn = (struct open_turn){ 0 };
	worker_free(closed.worker);
	worker_free(closed.try_worker);
	if (closed.try_worker)
		reply_error(&closed.try_reply,
			    &(struct error){ FAULT_INPUT, "the turn has ended meanwhile" });
}

void run_step_finish(struct run_step *step, const struct error *failure)
{
	if (failure)
		run_log_end(&step->log, RESULT_FAILED, failure->text);
	step->log.persona = NULL;
	step->git = NULL;
	close_turn(&step->turn);
	step->finished(failure, step->context);
	loop_wake(step->parts->loop);
}

void run_step_end_run(struct run_step *step, enum run_phase phase, const char *reason)
{
	owned(char) why = text_format("%s: %s", run_phase_name(phase), reason);

	step->run->phase = phase;
	step->run->landing = 0;
	text_set(&step->run->reason, reason);
	run_log_event(&step->log, ACTION_RUN, phase == RUN_STOPPED ? RESULT_FAILED : RESULT_OK,
		      why);
	run_stacks_withdraw_all(step->parts, step->run, "its run has ended");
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

void run_step_interrupt(struct run_step *step, const char *why)
{
	subprocess_free(take(step->git));
	close_turn(&step->turn);
	run_log_end(&step->log, RESULT_INTERRUPTED, why);
	step->log.persona = NULL;
}

void run_step_release(struct run_step *step)
{
	run_step_interrupt(step, "the reconciler was stopped");
	free(step->stack);
	free(step->branch);
	free(step->activity);
	free(step->pushed);
	free(step->push_refusal);
}

const char *run_step_main_branch(const struct run_step *step)
{
	return step->parts->setup->settings.branch;
}

char *run_step_title(const struct run_step *step)
{
	const struct run *run = step->run;
	owned(char) line = text_format("%s: %.*s", run->name, (int)strcspn(run->task, "\r\n"),
				       run->task);

	return markdown_shorten(line, TITLE_MAX);
}

char *run_step_describe_failure(const struct error *failure)
{
	return failure->hint ? text_format("%s; %s", failure->text, failure->hint) :
			       text_copy(failure->text);
}
