#include "workflow/check_step.h"

#include "base/clock.h"
#include "base/failpoint.h"
#include "base/text.h"
#include "desired/submissions.h"
#include "workflow/run_stacks.h"

enum { WRITE_TIMEOUT_MS = 10 * 60 * 1000 };

/* A call of the scheduler or the submissions, which cannot be cancelled and so may outlast us. */
struct check_call {
	struct check_step *check; /* NULL once the start has been called off */
};

static struct check_call *begin_call(struct check_step *check)
{
	check->call = xalloc(sizeof(*check->call));
	check->call->check = check;
	return check->call;
}

/* Gives the check, or NULL if nothing is to follow. */
static struct check_step *end_call(struct check_call *call)
{
	struct check_step *check = call->check;

	if (check)
		check->call = NULL;
	free(call);
	return check;
}

static bool is_called_off(const void *context)
{
	return !((const struct check_call *)context)->check;
}

static int confirm_wanted(void *context, struct error *err)
{
	return is_called_off(context) ? error_set(err, FAULT_TRANSIENT, "the run has ended") : 0;
}

static void record_check(const struct check_step *check, const char *stack)
{
	struct run_step *step = check->step;
	struct run *run = step->run;
	owned(char) why = text_format("checking %.7s, which has %s at %.7s, in stack '%s'",
				      check->commit, run_step_main_branch(step), check->main,
				      stack);
	const struct run_check *last = run->checks.count ?
					       &run->checks.items[run->checks.count - 1] :
					       NULL;

	/* Any sooner, and a stack that waits would take its room. */
	if (last && last->result != CHECK_FAILED)
		run_stacks_withdraw(step->parts, run, last->stack, "another check replaces it");
	*list_add(&run->checks) = (struct run_check){ text_copy(stack), text_copy(check->main),
						      text_copy(check->commit),
						      (unsigned)run->turns.count };
	run_stacks_add(step->parts, run, stack, false);
	run_log_event(&step->log, ACTION_LANDING, RESULT_OK, why);
	step->has_begun_check = true;
}

static void on_requested(const struct strings *stacks, struct error *failure, void *context)
{
	struct check_step *check = end_call(context);

	if (!check)
		return;
	if (failure) {
		error_wrap(failure, "cannot request a stack for its check");
		/* Asking again would be refused in the same way. */
		if (failure->kind == FAULT_INPUT)
			failure->kind = FAULT_DENIED;
	} else {
		record_check(check, stacks->items[0]);
	}
	run_step_finish(check->step, failure);
}

/* run-ID-2, run-ID-3 and so on, since the run's first stack is run-ID. */
static char *choose_name(const struct run_step *step)
{
	const struct ledger *ledger = step->parts->ledger;
	owned(char) first = run_first_stack(step->run);

	for (size_t number = step->run->checks.count + 2;; number++) {
		owned(char) name = text_format("%s-%zu", first, number);

		if (!map_get(ledger_requests(ledger), name) && !ledger_record(ledger, name))
			return take(name);
	}
}

static void request_stack(struct check_step *check)
{
	const struct run_step *step = check->step;
	owned(char) spec = workflow_stack_spec(step->run->workflow);
	owned(char) name = choose_name(step);
	const struct submission_order order = { .input = { .spec = spec, .name = name },
						.actor = step->run->actor,
						.revision = check->commit,
						.is_check = true,
						.confirm = confirm_wanted,
						.done = on_requested,
						.context = begin_call(check) };
	scoped(error) err = { 0 };

	failpoint("run.check-prepared");
	if (submissions_add(tracker_submissions(step->parts->tracker), &order, &err) < 0)
		on_requested(NULL, &err, order.context);
}

static void on_snapshot_taken(void *context, const json_t *operation, const struct error *failure)
{
	struct check_step *check = end_call(context);
	scoped(error) err = { 0 };

	if (!check)
		return;
	if (!failure && text_equal(json_get_text(operation, "result"), result_name(RESULT_OK))) {
		request_stack(check);
		return;
	}
	error_set(&err, FAULT_TRANSIENT, "cannot take a snapshot for its check: %s",
		  failure ? failure->text : json_get_text(operation, "summary"));
	run_step_finish(check->step, &err);
}

/* The parent whose state the check starts from, or NULL. */
static const char *parent_with_state(const struct run_step *step)
{
	const char *name = workflow_parent(step->run->workflow);
	const struct release *parent = name ? map_get(&tracker_main(step->parts->tracker)->releases,
						      name) :
					      NULL;

	return parent && !state_choice_is_empty(&parent->spec->children.state) ? name : NULL;
}

bool check_step_awaits_parent(struct run_step *step)
{
	const char *name = parent_with_state(step);
	const struct record *record = name ? ledger_record(step->parts->ledger, name) : NULL;

	if (!record || record->state == RECORD_READY ||
	    !scheduler_operation(step->parts->scheduler, name))
		return false;
	text_move(&step->activity, text_format("waiting for the deploy of stack %s", name));
	return true;
}

/* A new child starts from its parent's newest snapshot, which is then this one or a later one. */
static void take_snapshot(struct check_step *check)
{
	const struct run_step *step = check->step;
	const char *name = parent_with_state(step);

	if (!name) {
		request_stack(check);
		return;
	}

	struct action *action = action_new(ACTION_SNAPSHOT, name, step->run->actor, NULL);

	action->why = text_format("for the check of run %s", step->run->id);
	scheduler_submit(step->parts->scheduler, action,
			 (struct reply){ on_snapshot_taken, is_called_off, begin_call(check) });
}

static int sign_merge(struct check_step *check, const char *tree, struct error *err)
{
	const struct run_step *step = check->step;
	owned(char) title = run_step_title(step);
	owned(char) message = text_format("Merge %s\n\n%s\n\n" TRAILER_RUN ": %s\n", step->branch,
					  title, step->run->id);
	const struct commit_draft draft = { .parent = check->main,
					    .merged = run_tip(step->run),
					    .merged_tree = tree,
					    .time = clock_now(),
					    .message = message };

	return trail_sign_commit(ledger_trail(step->parts->ledger), draft, &check->commit, err);
}

static void on_tree_written(const struct worker_reply *reply, void *context)
{
	struct check_step *check = context;
	scoped(error) err = { 0 };

	check->worker = NULL;
	if (reply->failure)
		run_step_finish(check->step, reply->failure);
	else if (sign_merge(check, json_get_text(reply->result, "tree"), &err) < 0)
		run_step_finish(check->step, &err);
	else
		take_snapshot(check);
}

/* A reader cannot write to the repository, so the root worker makes the merge's tree again. */
static void write_merged_tree(struct check_step *check)
{
	const struct run_step *step = check->step;
	owned(json) arguments = json_pack("{ss ss ss}", "data_dir", step->parts->setup->data_dir,
					  "ours", check->main, "theirs", run_tip(step->run));
	const struct worker_request request = {
		.kind = "merge-tree",
		.subject = step->run->id,
		.arguments = arguments,
		.timeout_ms = WRITE_TIMEOUT_MS,
		.done = on_tree_written,
		.context = check,
	};

	check->worker = worker_start(loop_events(step->parts->loop), WORKER_NODE, &request);
}

void check_step_start(struct check_step *check, const char *main, bool has_main)
{
	struct run_step *step = check->step;

	text_move(&step->activity, text_format("preparing the check of %.7s", run_head(step->run)));
	text_set(&check->main, main);
	if (has_main) {
		text_set(&check->commit, run_tip(step->run));
		take_snapshot(check);
	} else {
		write_merged_tree(check);
	}
}

void check_step_reset(struct check_step *check)
{
	if (check->call)
		check->call->check = NULL;
	worker_free(check->worker);
	free(check->main);
	free(check->commit);
	*check = (struct check_step){ check->step };
}

static void record_result(struct run_step *step, struct run_check *check, enum check_result result,
			  const char *reason)
{
	owned(char) why = reason ? text_format("the check of %.7s %s: %s", check->commit,
					       result == CHECK_FAILED ? "has failed" : "is dropped",
					       reason) :
				   text_format("%.7s has passed its check", check->commit);

	check->result = result;
	text_set(&check->reason, reason);
	run_log_event(&step->log, ACTION_LANDING,
		      result == CHECK_FAILED ? RESULT_FAILED : RESULT_OK, why);
	loop_wake(step->parts->loop);
}

/* The personas go on in the check's stack, which has the merge and the data on which it fails. */
static void hand_back(struct run_step *step, struct run_check *check, const char *reason)
{
	owned(char) why = text_format("its run goes on in stack '%s'", check->stack);

	step->run->landing = 0;
	step->run->gave_up_stack = false;
	record_result(step, check, CHECK_FAILED, reason);
	run_stacks_withdraw(step->parts, step->run, step->stack, why);
	text_set(&step->stack, check->stack);
}

void check_step_poll(struct run_step *step)
{
	const struct workflow_parts *parts = step->parts;
	struct run_check *check = run_open_check(step->run);
	const struct record *record = ledger_record(parts->ledger, check->stack);
	enum run_stack_state state = run_stacks_state(parts, step->run, check->stack);

	/* A job that a restart has cut short would fail even a sound merge. */
	if (!step->has_begun_check) {
		record_result(step, check, CHECK_DROPPED, "the reconciler was stopped during it");
	} else if (!text_equal(check->main, tracker_main(parts->tracker)->revision)) {
		record_result(step, check, CHECK_DROPPED, "the main branch has moved");
	} else if (state == RUN_STACK_VERIFIED) {
		failpoint("run.checked");
		record_result(step, check, CHECK_PASSED, NULL);
	} else if (state == RUN_STACK_FAILING && !record->retry_at) {
		hand_back(step, check, run_stacks_why_failing(record));
	} else {
		owned(char) wait = run_stacks_describe_wait(parts, check->stack);

		text_move(&step->activity, text_format("checking %.7s: %s", check->commit, wait));
	}
}
