#include "workflow/merge_step.h"

#include <string.h>

#include "base/clock.h"
#include "base/failpoint.h"
#include "base/text.h"
#include "desired/readers.h"
#include "forge/markdown.h"
#include "ledger/remote_failure.h"

enum { TITLE_MAX = 72, WRITE_TIMEOUT_MS = 10 * 60 * 1000 };

static const char *main_branch(const struct run_step *step)
{
	return step->parts->setup->settings.branch;
}

/* `keeps_head` is false if the main branch has the changes in other commits, as after a squash. */
static void end_as_merged(struct run_step *step, bool keeps_head)
{
	owned(char) reason = text_format(keeps_head ? "%.7s is on %s" :
						      "the changes of %.7s are on %s",
					 run_head(step->run), main_branch(step));

	failpoint("run.landed");
	run_log_end(&step->log, RESULT_OK, reason);
	run_step_finish(step, NULL);
	run_step_end_run(step, RUN_MERGED, reason);
	tracker_fetch(step->parts->tracker);
}

static void end_for_review(struct run_step *step, const char *why)
{
	/* Finishing the step frees the merge's copy. */
	owned(char) reason = text_copy(why);

	run_step_finish(step, NULL);
	run_step_end_run(step, RUN_REVIEW, reason);
	/* Without a webhook, the pull request's preview would wait for the next poll. */
	if (step->run->pull)
		tracker_fetch(step->parts->tracker);
}

static char *title_of(const struct run *run)
{
	owned(char) line = text_format("%s: %.*s", run->name, (int)strcspn(run->task, "\r\n"),
				       run->task);

	return markdown_shorten(line, TITLE_MAX);
}

static void on_main_pushed(const struct subprocess_end *end, void *context)
{
	struct run_step *step = context;
	scoped(error) err = { 0 };

	if (end->ok) {
		end_as_merged(step, true);
		return;
	}
	remote_failure_explain(end, &step->parts->setup->remote, &err);
	error_wrap(&err, "cannot push %s", main_branch(step));
	run_step_finish(step, &err);
}

/* If the main branch has moved since the check, the remote refuses, and the step begins again. */
static int push_to_main(struct run_step *step, const char *commit, struct error *err)
{
	return run_step_push(step, commit, main_branch(step), on_main_pushed, step, err);
}

static int push_merge_commit(const struct merge_step *merge, const char *tree, struct error *err)
{
	struct run_step *step = merge->step;
	owned(char) title = title_of(step->run);
	owned(char) message = text_format("Merge %s\n\n%s\n\n" TRAILER_RUN ": %s\n", step->branch,
					  title, step->run->id);
	const struct commit_draft draft = { .parent = merge->main,
					    .merged = run_head(step->run),
					    .merged_tree = tree,
					    .time = clock_now(),
					    .message = message };
	owned(char) commit = NULL;

	if (trail_sign_commit(ledger_trail(step->parts->ledger), draft, &commit, err) < 0)
		return -1;
	return push_to_main(step, commit, err);
}

static void on_tree_written(const struct worker_reply *reply, void *context)
{
	struct merge_step *merge = context;
	scoped(error) err = { 0 };

	merge->step->worker = NULL;
	if (reply->failure)
		run_step_finish(merge->step, reply->failure);
	else if (push_merge_commit(merge, json_get_text(reply->result, "tree"), &err) < 0)
		run_step_finish(merge->step, &err);
}

/* A reader cannot write to the repository, so the root worker makes the merge's tree again. */
static void write_merged_tree(struct merge_step *merge)
{
	struct run_step *step = merge->step;
	owned(json) arguments = json_pack("{ss ss ss}", "data_dir", step->parts->setup->data_dir,
					  "ours", merge->main, "theirs", run_head(step->run));
	const struct worker_request request = {
		.kind = "merge-tree",
		.subject = step->run->id,
		.arguments = arguments,
		.timeout_ms = WRITE_TIMEOUT_MS,
		.done = on_tree_written,
		.context = merge,
	};

	step->worker = worker_start(loop_events(step->parts->loop), WORKER_NODE, &request);
}

static void on_pull_opened(const json_t *answer, struct error *failure, void *context)
{
	const struct merge_step *merge = context;
	struct run_step *step = merge->step;
	scoped(error) refusal = { 0 };

	if (!failure)
		step->run->pull = (unsigned)json_get_number(answer, "number");
	if (json_get_text(answer, "refusal"))
		error_set(&refusal, json_get_flag(answer, "final") ? FAULT_DENIED : FAULT_TRANSIENT,
			  "%s", json_get_text(answer, "refusal"));
	refusal.hint = text_copy(json_get_text(answer, "hint"));
	if (failure || refusal.text)
		run_step_finish(step, failure ? failure : &refusal);
	else if (merge->review_reason)
		end_for_review(step, merge->review_reason);
	else
		end_as_merged(step, json_get_flag(answer, "keeps_head"));
}

/* The forge also merges the pull request, unless it is left for review. */
static void open_pull(struct merge_step *merge)
{
	const struct run_step *step = merge->step;
	const struct run *run = step->run;
	owned(char) title = title_of(run);
	owned(char) names = strings_join(&run->workflow->signoff, ", ");
	owned(char) task = markdown_code(run->task);
	owned(char) reason = merge->review_reason ? markdown_code(merge->review_reason) : NULL;
	scoped(buffer) body = { 0 };

	buffer_printf(&body,
		      "Run %s. Commit %s passed `verify`, and was approved by %s.\n\nTask: %s",
		      run->id, run_head(run), names, task);
	if (reason)
		buffer_printf(&body, "\n\nIt is left for a person: %s", reason);
	forge_queue_send(step->parts->forge, FORGE_OPEN_PULL,
			 json_pack("{ss ss so so so}", "from", step->branch, "branch",
				   main_branch(step), "title", json_text(title), "body",
				   json_text(buffer_text(&body)), "merge",
				   json_text(reason ? NULL : run_head(run))),
			 on_pull_opened, merge);
}

static int deliver(struct merge_step *merge, struct error *err)
{
	struct run_step *step = merge->step;

	if (merge->method == MERGE_ALREADY_DONE || merge->method == MERGE_ALREADY_COPIED) {
		run_log_event(&step->log, ACTION_MERGE, RESULT_OK,
			      "the main branch has it already");
		end_as_merged(step, merge->method == MERGE_ALREADY_DONE);
		return 0;
	}
	if (step->push_refusal) {
		end_for_review(step, step->push_refusal);
		return 0;
	}
	if (!merge->review_reason &&
	    run_log_begin(&step->log, ACTION_MERGE, step->activity, err) < 0)
		return -1;
	if (step->parts->setup->config->forge.kind != FORGE_NONE)
		open_pull(merge);
	else if (merge->review_reason)
		end_for_review(step, merge->review_reason);
	else if (merge->method == MERGE_BY_FAST_FORWARD)
		return push_to_main(step, run_head(step->run), err);
	else
		write_merged_tree(merge);
	return 0;
}

static void on_checked(const struct reader_reply *reply, void *context)
{
	struct merge_step *merge = context;
	const char *obstacle = NULL;
	scoped(error) err = { 0 };

	merge->call = NULL;
	if (reply->failure ||
	    merge_check_decode(reply->result, &merge->method, &obstacle, &err) < 0) {
		run_step_finish(merge->step, reply->failure ? reply->failure : &err);
		return;
	}
	text_set(&merge->review_reason, obstacle);
	merge->state = MERGE_STEP_CHECKED;
	loop_wake(merge->step->parts->loop);
}

static int start_check(struct merge_step *merge, struct error *err)
{
	struct run_step *step = merge->step;
	struct tracker *tracker = step->parts->tracker;
	const struct error *unfetched = loop_trouble(step->parts->loop, TROUBLE_FETCH);

	if (unfetched)
		return error_set(err, FAULT_TRANSIENT, "%s", unfetched->text);
	text_move(&step->activity, text_format("landing %.7s", run_head(step->run)));
	text_set(&merge->main, tracker_main(tracker)->revision);
	merge->state = MERGE_STEP_CHECKING;
	merge->call = readers_send(tracker_readers(tracker), READER_REQUESTS, "check-merge",
				   merge_check_arguments(step->run, merge->main), on_checked,
				   merge);
	return 0;
}

int merge_step_advance(struct merge_step *merge, const char *review_reason, struct error *err)
{
	struct tracker *tracker = merge->step->parts->tracker;

	switch (merge->state) {
	case MERGE_STEP_IDLE:
		merge->fetch = tracker_fetch(tracker);
		merge->state = MERGE_STEP_FETCHING;
		break;
	case MERGE_STEP_FETCHING:
		return tracker_has_fetched(tracker, merge->fetch) ? start_check(merge, err) : 0;
	case MERGE_STEP_CHECKED:
		/* The check holds only for the commit that it was made against. */
		if (!text_equal(merge->main, tracker_main(tracker)->revision))
			return start_check(merge, err);
		if (review_reason)
			text_set(&merge->review_reason, review_reason);
		/* The host would refuse the new head, and all after it until one is signed. */
		if (!merge->review_reason &&
		    merge->step->parts->setup->config->trust.allowed_signers)
			text_set(&merge->review_reason, "this host follows only signed commits");
		merge->state = MERGE_STEP_DELIVERING;
		return deliver(merge, err);
	case MERGE_STEP_CHECKING:
	case MERGE_STEP_DELIVERING:
		break;
	}
	return 0;
}

void merge_step_reset(struct merge_step *merge)
{
	reader_call_cancel(merge->call);
	free(merge->main);
	free(merge->review_reason);
	*merge = (struct merge_step){ merge->step };
}
