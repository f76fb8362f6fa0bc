#include "workflow/push_step.h"

#include <string.h>

#include "base/log.h"
#include "base/text.h"
#include "ledger/remote_failure.h"
#include "model/layout.h"

/*
 * A rule of the remote refuses the branch. The turns need only the host's own repository, so they
 * go on, and the commits are kept there for a person to take.
 */
static int keep_on_host(struct run_step *step, const struct error *refusal, struct error *err)
{
	owned(char) ref = text_format("refs/heads/%s", step->branch);
	owned(char) mirror = layout_path(step->parts->setup->data_dir, LAYOUT_REPOSITORY);
	owned(char) why = run_step_describe_failure(refusal);

	if (repo_set_ref(ledger_repo(step->parts->ledger), ref, run_tip(step->run), err) < 0)
		return -1;
	text_move(&step->push_refusal,
		  text_format("%s; the commits are on that branch in %s", why, mirror));
	log_warning("run %s: %s", step->run->id, step->push_refusal);
	return 0;
}

static int check_push(struct run_step *step, const struct subprocess_end *end, struct error *err)
{
	scoped(error) refusal = { 0 };

	text_set(&step->push_refusal, NULL);
	if (end->ok)
		return 0;
	/* A hook's refusal, which may be temporary, reads "[remote rejected]" instead. */
	if (strstr(end->stderr_text, " ! [rejected] "))
		return error_set(err, FAULT_DENIED, "someone else has pushed to %s", step->branch);
	remote_failure_explain(end, &step->parts->setup->remote, &refusal);
	error_wrap(&refusal, "cannot push %s", step->branch);
	if (refusal.kind == FAULT_DENIED)
		return keep_on_host(step, &refusal, err);
	return error_set(err, FAULT_TRANSIENT, "%s", refusal.text);
}

static void on_pushed(const struct subprocess_end *end, void *context)
{
	struct run_step *step = context;
	scoped(error) err = { 0 };
	bool done = check_push(step, end, &err) == 0;

	if (done)
		text_set(&step->pushed, run_tip(step->run));
	run_step_finish(step, done ? NULL : &err);
}

bool push_step_is_due(const struct run_step *step)
{
	return !text_equal(step->pushed, run_tip(step->run));
}

int push_step_start(struct run_step *step, struct error *err)
{
	text_move(&step->activity, text_format("pushing %s", step->branch));
	return run_step_push(step, run_tip(step->run), step->branch, on_pushed, step, err);
}
